#include "pipeline/roster.h"

#include "base/clock.h"
#include "pipeline/admission.h"

enum { HOOK_RETRY_PERIOD_MS = 250 };

void roster_send_config(struct roster *roster, struct subject *subject)
{
    if (subject->has_new_config && roster->capture && !subject->is_refused)
        subject->has_new_config = capture_set_target(roster->capture, subject->process.pid, &subject->config);
}

void roster_add(struct roster *roster, struct subject *subject)
{
    vector_push(&roster->subjects, subject);
    map_put(&roster->by_pid, (uint64_t)subject->process.pid, subject);
    roster->has_grown = true;
    roster_send_config(roster, subject);
}

void roster_drop(struct roster *roster, struct subject *subject)
{
    pid_t pid = subject->process.pid;

    roster->has_seen_jvm |= subject_was_jvm(subject);
    if (*subject->problem)
        memcpy(roster->problem, subject->problem, sizeof(roster->problem));
    if (roster->capture) {
        capture_remove_target(roster->capture, pid);
        capture_leave_process(roster->capture, pid);
        capture_forget_candidate(roster->capture, pid);
    }
    ledger_forget_process(roster->ledger, (uint32_t)pid, clock_now());
    map_remove(&roster->by_pid, (uint64_t)pid);
    for (size_t i = roster->subjects.count; i--;)
        if (roster->subjects.items[i] == subject)
            roster->subjects.items[i] = roster->subjects.items[--roster->subjects.count];
    subject_close(subject);
}

static void find(void *context, pid_t pid)
{
    struct roster *roster = context;
    struct subject *subject = roster_find(roster, pid);

    if (subject && process_has_exited(&subject->process)) {
        roster_drop(roster, subject);
        subject = NULL;
    }
    /* Sampling begins before the JVM's tables are read, which takes a while. */
    if (!subject && (subject = subject_open(pid, roster->profile, &roster->options))) {
        subject->was_discovered = true;
        roster_add(roster, subject);
    }
    if (subject && !subject->is_refused)
        subject_find_jvm(subject);
}

static void lose(void *context, pid_t pid)
{
    struct subject *subject = roster_find(context, pid);

    /* One that has exited may still have samples waiting. */
    if (subject && !process_has_exited(&subject->process))
        roster_drop(context, subject);
}

static void listen_for(void *roster, pid_t pid)
{
    capture_forget_candidate(((struct roster *)roster)->capture, pid);
}

void roster_init(struct roster *roster, struct profile *profile, struct ledger *ledger,
                 const struct subject_options *options)
{
    *roster = (struct roster){.profile = profile,
                              .options = *options,
                              .ledger = ledger,
                              .search.handlers = {find, lose, listen_for, roster}};
    roster->options.shelf = &roster->shelf;
}

void roster_free(struct roster *roster)
{
    while (roster->subjects.count)
        roster_drop(roster, roster->subjects.items[0]);
    vector_free(&roster->subjects);
    map_clear(&roster->by_pid, NULL);
    search_free(&roster->search);
    hooks_free(&roster->hooks);
}

int roster_start(struct roster *roster, struct capture *capture)
{
    int error = 0;

    roster->capture = capture;
    vector_for_each (subject, &roster->subjects) {
        roster_send_config(roster, *subject);
        if (!error && (*subject)->jvm)
            error = hooks_set(&roster->hooks, capture, *subject, true);
    }
    if (!error)
        roster_attend(roster, clock_now());
    return error;
}

/* Without a timer nothing else would notice that a JVM has started. */
static void attend_to(struct roster *roster, struct subject *subject, uint64_t now)
{
    if (subject->jvm ? !subject->jvm->has_started : subject_is_young(subject, now))
        subject_find_jvm(subject);
    roster_send_config(roster, subject);

    if (subject->jvm &&
        (!subject->has_tried_hooks || (subject->pending_hooks && now >= subject->next_hooks_at))) {
        hooks_set(&roster->hooks, roster->capture, subject, false);
        subject->next_hooks_at = now + HOOK_RETRY_PERIOD_MS * MILLISECOND;
    } else if (!subject->jvm && subject->was_discovered && *subject->problem &&
               !subject_is_young(subject, now)) {
        /* It stays on the roster so that it is not found again. */
        admission_refuse_jvm(subject->process.pid, subject->problem);
        capture_remove_target(roster->capture, subject->process.pid);
        subject->is_refused = true;
    }
}

void roster_attend(struct roster *roster, uint64_t now)
{
    search_go_on(&roster->search, now);
    vector_for_each (subject, &roster->subjects)
        if (!(*subject)->is_refused)
            attend_to(roster, *subject, now);
}
