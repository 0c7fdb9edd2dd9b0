#include "profile/labels.h"

static void get_process(const struct profile *profile, const struct names *names, uint32_t value,
                        struct label_field *fields)
{
    const struct process_label *process = profile_get_process(profile, value);

    fields[0] = (struct label_field){.number = process->pid};
    fields[1] = (struct label_field){.text = names_get_string(names, process->name)};
    fields[2] = (struct label_field){.text = names_get_string(names, process->container)};
}

static uint32_t intern_process(struct profile *profile, const struct label_field *fields,
                               const struct label_set *earlier)
{
    (void)earlier;
    return fields[0].number
               ? profile_intern_process(profile, fields[0].number, fields[1].text, fields[2].text)
               : 0;
}

static char *describe_process(const struct profile *profile, uint32_t value)
{
    enum { SHORT_CONTAINER_ID = 12 };
    const struct process_label *process = profile_get_process(profile, value);

    return alloc_printf("[%s%spid=%u%s%.*s]", names_get_string(&profile->names, process->name),
                        process->name ? " " : "", process->pid, process->container ? " container=" : "",
                        SHORT_CONTAINER_ID, names_get_string(&profile->names, process->container));
}

static void get_thread(const struct profile *profile, const struct names *names, uint32_t value,
                       struct label_field *fields)
{
    const struct thread *thread = profile_get_thread(profile, value);

    fields[0] = (struct label_field){.text = names_get_string(names, thread->name)};
    fields[1] = (struct label_field){.number = thread->tid};
}

static uint32_t intern_thread(struct profile *profile, const struct label_field *fields,
                              const struct label_set *earlier)
{
    process_id process = earlier->values[LABEL_PROCESS];

    if (!*fields[0].text && !fields[1].number)
        return 0;
    return profile_intern_thread(profile, process ? profile_get_process(profile, process)->pid : 0,
                                 fields[1].number, fields[0].text);
}

static char *describe_thread(const struct profile *profile, uint32_t value)
{
    const struct thread *thread = profile_get_thread(profile, value);
    const char *name = names_get_string(&profile->names, thread->name);

    return thread->tid ? alloc_printf("[%s%stid=%u]", name, *name ? " " : "", thread->tid)
                       : alloc_printf("[%s]", name);
}

static void get_state(const struct profile *profile, const struct names *names, uint32_t value,
                      struct label_field *fields)
{
    struct thread_state state = thread_state_from_id(value);

    (void)profile, (void)names;
    fields[0] = (struct label_field){.text = jvm_state_name(state.jvm)};
    fields[1] = (struct label_field){.text = wait_reason_name(state.reason)};
    fields[2] = (struct label_field){.text = kernel_state_name(state.kernel)};
}

static uint32_t intern_state(struct profile *profile, const struct label_field *fields,
                             const struct label_set *earlier)
{
    struct thread_state state = {0};

    (void)profile, (void)earlier;
    while (strcmp(fields[0].text, jvm_state_name(state.jvm)) != 0)
        if (++state.jvm == JVM_STATE_COUNT)
            return 0;
    for (uint8_t i = 0; i < (uint8_t)WAIT_REASON_COUNT; i++)
        state.reason = strcmp(fields[1].text, wait_reason_name(i)) == 0 ? i : state.reason;
    for (uint8_t i = 0; i < (uint8_t)KERNEL_STATE_COUNT; i++)
        state.kernel = strcmp(fields[2].text, kernel_state_name(i)) == 0 ? i : state.kernel;
    return thread_state_to_id(state);
}

static char *describe_state(const struct profile *profile, uint32_t value)
{
    struct thread_state state = thread_state_from_id(value);

    (void)profile;
    return alloc_printf("[%s%s%s, %s]", jvm_state_name(state.jvm), state.reason ? ": " : "",
                        wait_reason_name(state.reason), kernel_state_name(state.kernel));
}

const struct label_traits label_traits[LABEL_KINDS] = {
    [LABEL_PROCESS] =
        {
            .name = "process",
            .plural = "processes",
            .title = "Process",
            .is_listed_in_summary = true,
            .is_otlp_resource = true,
            .keys = {{"pid", "process.pid"}, {"process", "process.title"}, {"container", "container.id"}},
            .get_fields = get_process,
            .intern = intern_process,
            .describe = describe_process,
        },
    [LABEL_THREAD] =
        {
            .name = "thread",
            .plural = "threads",
            .title = "Thread",
            .is_listed_in_summary = true,
            .keys = {{"thread", "thread.name"}, {"tid", "thread.id"}},
            .get_fields = get_thread,
            .intern = intern_thread,
            .describe = describe_thread,
        },
    [LABEL_STATE] =
        {
            .name = "state",
            .plural = "states",
            .title = "Thread state",
            .keys = {{"state", "thread.state"},
                     {"wait", "thread.wait"},
                     {"kernel_state", "thread.kernel_state"}},
            .get_fields = get_state,
            .intern = intern_state,
            .describe = describe_state,
        },
};

size_t labels_list_attributes(const struct profile *profile, const struct label_set *labels,
                              struct label_attribute attributes[MAX_LABEL_ATTRIBUTES])
{
    size_t count = 0;

    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++) {
        const struct label_traits *traits = &label_traits[kind];
        struct label_field fields[MAX_LABEL_FIELDS];
        if (!labels->values[kind])
            continue;
        traits->get_fields(profile, &profile->names, labels->values[kind], fields);
        for (size_t i = 0; i < MAX_LABEL_FIELDS && traits->keys[i].pprof; i++)
            if (!fields[i].text || *fields[i].text)
                attributes[count++] = (struct label_attribute){kind, traits->keys[i], fields[i]};
    }
    return count;
}
