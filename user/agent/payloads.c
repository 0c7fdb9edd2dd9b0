#include "agent/payloads.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/merge.h"
#include "pyroscope.pb-c.h"

/* Pyroscope's limits for a profile. The size is also gRPC's for a message, which a collector may pass it on
 * in. */
enum { MOST_ENTRIES = 16000, MOST_BYTES = 4 << 20, OWN_LABELS = 6 };

struct packer {
    const struct profile *profile;
    const struct view_options *options;
    const struct service *service;
    bool is_otlp;
    payload_list *payloads;
    uint64_t part_count; /* of the present series */

    /* The request to Pyroscope that is being filled */
    struct arena arena;
    VECTOR(Pyroscope__Series *) series;
    uint64_t samples;
};

static void finish_request(struct packer *packer)
{
    Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;

    request.series = packer->series.items;
    request.n_series = packer->series.count;
    if (request.n_series)
        vector_push(packer->payloads, (struct payload){wire_pack(&request), packer->samples});
    vector_free(&packer->series);
    arena_free(&packer->arena);
    packer->samples = 0;
}

static void add_label(struct packer *packer, Pyroscope__Series *series, const char *name, const char *value)
{
    for (size_t i = 0; i < series->n_labels; i++)
        value = strcmp(series->labels[i]->name, name) == 0 ? "" : value;
    if (!*value)
        return;
    char *printable = text_printable(value, strlen(value), "");
    series->labels[series->n_labels]->name = (char *)name;
    series->labels[series->n_labels++]->value = arena_copy(&packer->arena, printable, strlen(printable) + 1);
    free(printable);
}

/* The name by which Pyroscope groups kinds of profile, for the caller to free. */
static char *metric_name(const struct event_spec *event)
{
    char *name =
        alloc_printf("%s", event->traits->pyroscope_name ? event->traits->pyroscope_name : event->name);

    for (char *at = name; *(at += strspn(at, LABEL_NAME_CHARACTERS));)
        *at = '_';
    return name;
}

static process_id process_of(const struct profile *profile, const struct profile_key *key)
{
    return profile_labels_of(profile, key)->values[LABEL_PROCESS];
}

static void add_series(struct packer *packer, const struct profile_key *key, struct payload pprof)
{
    const struct names *names = &packer->profile->names;
    const struct process_label *process =
        profile_get_process(packer->profile, process_of(packer->profile, key));
    const char *main_name = names_get_string(names, process->name);
    char *metric = metric_name(profile_event_of(packer->profile, key)), pid[16];

    if (packer->arena.total + pprof.body.count > MOST_BYTES / 2)
        finish_request(packer);
    Pyroscope__Series *series = wire_new(&packer->arena, &pyroscope__series__descriptor);
    series->labels = wire_new_list(&packer->arena, &pyroscope__label__descriptor,
                                   OWN_LABELS + packer->service->labels.count);
    snprintf(pid, sizeof(pid), "%u", process->pid);
    add_label(packer, series, "__name__", metric);
    /* Otherwise allocations are taken for totals since the start, and subtracted from each other. */
    add_label(packer, series, "__delta__", "false");
    add_label(packer, series, "service_name", service_name(packer->service, main_name));
    add_label(packer, series, "pid", pid);
    add_label(packer, series, "main_class", main_name);
    add_label(packer, series, "container_id", names_get_string(names, process->container));
    vector_for_each (label, &packer->service->labels)
        add_label(packer, series, label->name, label->value);
    series->samples = wire_new_list(&packer->arena, &pyroscope__sample__descriptor, series->n_samples = 1);
    series->samples[0]->pprof = (ProtobufCBinaryData){
        pprof.body.count, arena_copy(&packer->arena, pprof.body.items, pprof.body.count)};

    vector_push(&packer->series, series);
    packer->samples += pprof.samples;
    vector_free(&pprof.body);
    free(metric);
}

/* Gives no body if there are too many entries. */
static struct payload encode(struct packer *packer, const uint32_t *entries, size_t count)
{
    struct profile part = {.facts.period = packer->profile->facts.period};
    struct payload payload = {0};
    struct merger merger;
    struct view view;

    /* Of two profiles with the same labels and time, a receiver may keep one. */
    part.facts.period.start += packer->part_count * MILLISECOND;
    merger_open(&merger, &part, packer->profile);
    for (size_t i = 0; i < count && part.values.count <= MOST_ENTRIES; i++) {
        const struct profile_key *old = profile_key_at(packer->profile, entries[i]);
        struct label_set labels = *profile_labels_of(packer->profile, old);
        /* Each value of a label makes a series of its own there. */
        labels.values[LABEL_THREAD] =
            packer->options->by_label[LABEL_THREAD] ? labels.values[LABEL_THREAD] : 0;
        labels.values[LABEL_PROCESS] = packer->is_otlp ? labels.values[LABEL_PROCESS] : 0;
        labels = merger_labels(&merger, &labels);
        struct profile_key key = {
            merger_stack(&merger, old->stack), profile_intern_labels(&part, &labels),
            (uint32_t)event_specs_add(&part.facts.events, profile_event_of(packer->profile, old))};
        profile_add(&part, &key, packer->profile->values.items[entries[i]], part.facts.period);
        payload.samples += packer->profile->values.items[entries[i]].samples;
    }
    merger_close(&merger);
    /* Pyroscope does not show a pprof file's comments. */
    if (packer->is_otlp)
        facts_merge_quality(&part.facts, &packer->profile->facts, ALL_EVENTS);
    if (part.values.count <= MOST_ENTRIES) {
        view_open(&view, &part, packer->options);
        payload.body = packer->is_otlp ? encode_otlp(&view, packer->service) : encode_pprof(&view);
        view_close(&view);
    }
    profile_free(&part);
    return payload;
}

static void pack(struct packer *packer, const uint32_t *entries, size_t count)
{
    struct payload payload = encode(packer, entries, count);

    if (count > 1 && (!payload.body.count || payload.body.count > MOST_BYTES)) {
        vector_free(&payload.body);
        pack(packer, entries, count / 2);
        pack(packer, entries + count / 2, count - count / 2);
        return;
    }
    packer->part_count++;
    payload.body = wire_gzip(payload.body);
    if (packer->is_otlp)
        vector_push(packer->payloads, payload);
    else
        add_series(packer, profile_key_at(packer->profile, entries[0]), payload);
}

static int compare_series(const void *a, const void *b, void *profile)
{
    const struct profile_key *left = profile_key_at(profile, *(const uint32_t *)a),
                             *right = profile_key_at(profile, *(const uint32_t *)b);
    int order = (int)process_of(profile, left) - (int)process_of(profile, right);

    return order ? order : (int)left->event - (int)right->event;
}

static void pack_all(struct packer *packer)
{
    size_t count = packer->profile->values.count;
    uint32_t *entries = alloc_zeroed(count, sizeof(*entries));

    for (uint32_t entry = 0; entry < count; entry++)
        entries[entry] = entry;
    qsort_r(entries, count, sizeof(*entries), compare_series, (void *)packer->profile);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count &&
            (packer->is_otlp || compare_series(&entries[first], &entries[end], (void *)packer->profile) == 0))
            continue;
        packer->part_count = 0;
        pack(packer, entries + first, end - first);
        first = end;
    }
    finish_request(packer);
    free(entries);
}

void payloads_for_otlp(payload_list *payloads, const struct profile *profile,
                       const struct view_options *options, const struct service *service)
{
    pack_all(&(struct packer){
        .profile = profile, .options = options, .service = service, .is_otlp = true, .payloads = payloads});
}

void payloads_for_pyroscope(payload_list *payloads, const struct profile *profile,
                            const struct view_options *options, const struct service *service)
{
    pack_all(
        &(struct packer){.profile = profile, .options = options, .service = service, .payloads = payloads});
}
