#include "analysis/roles.h"

#include "base/text.h"

enum role {
    ROLE_UNKNOWN,
    ROLE_NONE,
    ROLE_OWN,
    ROLE_JAVA,
    ROLE_WAITS_FOR_WORK,
    ROLE_COLLECTOR,
    ROLE_COMPILER
};

const char *part_name(enum part part)
{
    return (const char *[]){"application", "collector", "compiler", "other VM threads", "kernel"}[part];
}

#define has_any(test, text, ...) passes_any(test, text, (const char *const[]){__VA_ARGS__, NULL})

static bool passes_any(bool (*test)(const char *, const char *), const char *text, const char *const *parts)
{
    while (*parts && !test(text, *parts))
        parts++;
    return *parts;
}

static const char *class_of(const struct names *names, const struct frame *frame)
{
    return names_get_string(names, names_get_function(names, frame->function)->owner);
}

static bool is_own_class(const struct roles *roles, const char *name)
{
    /* A generated class has no source to look at. */
    if (!*name || strstr(name, "$$Lambda") || strstr(name, "CGLIB"))
        return false;
    if (roles->rule != OWN_IN_PACKAGES)
        return !(roles->rule == OWN_OUTSIDE_JDK ? class_is_of_jdk : class_is_of_known_library)(name);
    return packages_hold(&roles->packages, name);
}

static bool has_own_frame(const struct roles *roles)
{
    const struct names *names = &roles->view->profile->names;

    for (frame_id id = 1; id <= pool_last_id(&names->frames); id++)
        if (frame_kind_is_java(names_get_frame(names, id)->kind) &&
            is_own_class(roles, class_of(names, names_get_frame(names, id))))
            return true;
    return false;
}

static void add_main_classes(struct roles *roles)
{
    const struct profile *profile = roles->view->profile;
    const struct names *names = &profile->names;

    for (frame_id id = 1; id <= pool_last_id(&names->frames); id++) {
        const struct frame *frame = names_get_frame(names, id);
        if (frame_kind_is_java(frame->kind) &&
            strcmp(names_get_string(names, names_get_function(names, frame->function)->name), "main") == 0 &&
            *class_of(names, frame) && !class_is_of_known_library(class_of(names, frame)))
            packages_add_makers(&roles->packages, class_of(names, frame));
    }
    /* The main thread may have ended long ago. The name of a jar or of a native launcher is no class. */
    for (process_id id = 1; id <= pool_last_id(&profile->processes); id++) {
        const char *name = names_get_string(names, profile_get_process(profile, id)->name);
        if (strchr(name, '.') && !has_any(text_ends_with, name, ".jar", ".war", ".java") &&
            !class_is_of_known_library(name))
            packages_add_makers(&roles->packages, name);
    }
}

void roles_open(struct roles *roles, struct view *view)
{
    const struct profile *profile = view->profile;

    *roles = (struct roles){.view = view,
                            .packages = view->options->application,
                            .of_frame = alloc_zeroed(pool_last_id(&profile->names.frames) + 1, 1),
                            .of_thread = alloc_zeroed(pool_last_id(&profile->threads) + 1, 1)};
    if (*roles->packages.text)
        return;
    roles->packages = profile->facts.application;
    add_main_classes(roles);
    while (roles->rule < OWN_OUTSIDE_JDK && !has_own_frame(roles)) {
        roles->rule++;
        roles->packages.text[0] = '\0';
    }
}

void roles_close(struct roles *roles)
{
    free(roles->of_frame);
    free(roles->of_thread);
}

static bool waits_for_work(const char *method)
{
    return has_any(text_ends_with, method, "ThreadPoolExecutor.getTask", "ForkJoinPool.awaitWork",
                   "DelayScheduler.loop", "QueuedThreadPool$Runner.idleJobPoll",
                   "ReservedThread.reservedWait", "ReservedThread.waitForTask",
                   "SingleThreadEventExecutor.takeTask", "CoroutineScheduler$Worker.park",
                   "TimerThread.mainLoop", "SelectorImpl.lockAndDoSelect", "Poller.pollerLoop",
                   "Native.epollWait", "ServerSocketChannelImpl.accept", "ServerSocket.accept",
                   "ReferenceQueue.remove", "Reference.waitForReferencePendingList",
                   "Reference.tryHandlePending", "takeVirtualThreadListToUnblock");
}

static enum role role_of_native(const char *function)
{
    if (text_starts_with(function, "CompileBroker::compiler_thread_loop"))
        return ROLE_COMPILER;
    return has_any(text_starts_with, function, "WorkerThread::run", "GangWorker::loop", "GCTaskThread::run",
                   "ConcurrentGCThread::run", "ConcurrentMarkThread::run", "ConcurrentG1RefineThread::run",
                   "ConcurrentMarkSweepThread::run", "YieldingFlexibleGangWorker::", "VM_G1", "VM_CGC",
                   "VM_CMS", "VM_Gen", "VM_Serial", "VM_Parallel", "VM_Collect", "VM_Z", "VM_X",
                   "VM_Shenandoah")
               ? ROLE_COLLECTOR
               : ROLE_NONE;
}

static enum role work_out_role(const struct roles *roles, frame_id id)
{
    const struct names *names = &roles->view->profile->names;
    const struct shown *shown = view_frame(roles->view, id);
    const char *name = view_text(roles->view, shown->name);

    if (!frame_kind_is_java(shown->kind))
        return shown->kind == FRAME_NATIVE ? role_of_native(name) : ROLE_NONE;
    return waits_for_work(name)                                               ? ROLE_WAITS_FOR_WORK
           : is_own_class(roles, class_of(names, names_get_frame(names, id))) ? ROLE_OWN
                                                                              : ROLE_JAVA;
}

static inline enum role role_of_frame(struct roles *roles, frame_id id)
{
    if (!roles->of_frame[id])
        roles->of_frame[id] = (uint8_t)work_out_role(roles, id);
    return roles->of_frame[id];
}

bool roles_is_own(struct roles *roles, frame_id frame)
{
    return role_of_frame(roles, frame) == ROLE_OWN;
}

/* For a JVM without symbols, and for stacks that are broken. */
static enum role role_of_thread(struct roles *roles, thread_id id)
{
    const struct profile *profile = roles->view->profile;

    if (id && !roles->of_thread[id]) {
        const char *name = names_get_string(&profile->names, profile_get_thread(profile, id)->name);
        roles->of_thread[id] = has_any(text_starts_with, name, "C1 Compiler", "C2 Compiler", "JVMCI")
                                   ? ROLE_COMPILER
                               : has_any(text_starts_with, name, "GC Thread#", "ParGC", "G1 ", "CMS ",
                                         "ZWorker", "ZDriver", "XWorker", "XDriver", "Shenandoah")
                                   ? ROLE_COLLECTOR
                                   : ROLE_NONE;
    }
    return roles->of_thread[id];
}

struct stack_roles roles_of_stack(struct roles *roles, size_t entry, const frame_list *frames)
{
    const struct profile *profile = roles->view->profile;
    const struct profile_key *key = profile_key_at(profile, entry);
    const struct label_set *labels = profile_labels_of(profile, key);
    struct stack_roles found = {.own = frames->count};
    enum role native = ROLE_NONE;
    bool is_in_wait_for_work = false;

    for (size_t i = 0; i < frames->count && found.own == frames->count; i++) {
        enum role role = role_of_frame(roles, frames->items[i]);
        found.own = role == ROLE_OWN ? i : found.own;
        found.has_java |= role >= ROLE_OWN && role <= ROLE_WAITS_FOR_WORK;
        is_in_wait_for_work |= role == ROLE_WAITS_FOR_WORK;
        native = role >= ROLE_COLLECTOR ? role : native;
    }
    bool may_wait = profile_event_of(profile, key)->traits->includes_waiting;
    bool is_asleep =
        may_wait && (!labels->values[LABEL_STATE] || label_set_state(labels).kernel == KERNEL_SLEEPING);
    /* Without its state, one of the JVM's threads may as well be running. */
    found.is_idle = is_asleep && (is_in_wait_for_work || (!found.has_java && labels->values[LABEL_STATE]));

    if (found.has_java) {
        found.part = !may_wait && view_frame(roles->view, frames->items[0])->kind == FRAME_KERNEL
                         ? PART_KERNEL
                         : PART_APPLICATION;
    } else {
        native = native == ROLE_NONE ? role_of_thread(roles, labels->values[LABEL_THREAD]) : native;
        found.part = native == ROLE_COLLECTOR  ? PART_COLLECTOR
                     : native == ROLE_COMPILER ? PART_COMPILER
                                               : PART_VM;
    }
    return found;
}
