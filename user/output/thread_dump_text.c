#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/thread_dump.h"

#define ADDRESS "0x%016" PRIx64

/* For when the Thread could not be read. */
static enum java_status status_by_state(const struct dumped_thread *thread)
{
    static const enum java_status statuses[] = {
        [WAIT_NONE] = STATUS_RUNNABLE, [WAIT_MONITOR] = STATUS_BLOCKED, [WAIT_OBJECT] = STATUS_WAITING,
        [WAIT_PARK] = STATUS_PARKED,   [WAIT_SLEEP] = STATUS_SLEEPING,  [WAIT_SAFEPOINT] = STATUS_RUNNABLE,
        [WAIT_IO] = STATUS_RUNNABLE};
    return statuses[thread->state.reason];
}

struct status_text thread_dump_status(const struct dumped_thread *thread)
{
    switch (thread->status == STATUS_UNKNOWN ? status_by_state(thread) : thread->status) {
    case STATUS_NEW:
        return (struct status_text){"NEW", "", "runnable"};
    case STATUS_TERMINATED:
        return (struct status_text){"TERMINATED", "", "runnable"};
    case STATUS_SLEEPING:
        return (struct status_text){"TIMED_WAITING", " (sleeping)", "waiting on condition"};
    case STATUS_WAITING:
        return (struct status_text){"WAITING", " (on object monitor)", "in Object.wait()"};
    case STATUS_WAITING_TIMED:
        return (struct status_text){"TIMED_WAITING", " (on object monitor)", "in Object.wait()"};
    case STATUS_PARKED:
        return (struct status_text){"WAITING", " (parking)", "waiting on condition"};
    case STATUS_PARKED_TIMED:
        return (struct status_text){"TIMED_WAITING", " (parking)", "waiting on condition"};
    case STATUS_BLOCKED:
        return (struct status_text){"BLOCKED", " (on object monitor)", "waiting for monitor entry"};
    default:
        return (struct status_text){"RUNNABLE", "",
                                    thread->state.jvm == JVM_BLOCKED ? "waiting on condition" : "runnable"};
    }
}

char *thread_dump_text(const struct thread_dump *dump, string_id name, bool is_class)
{
    char *text =
        text_printable(names_get_string(dump->names, name), pool_size(&dump->names->strings, name), "");

    for (char *slash = text; is_class && (slash = strchr(slash, '/'));)
        *slash = '.';
    return text;
}

static void print_name(FILE *stream, const struct thread_dump *dump, const char *before, string_id name,
                       bool is_class, const char *after)
{
    char *text = thread_dump_text(dump, name, is_class);

    fprintf(stream, "%s%s%s", before, text, after);
    free(text);
}

static void print_lock(FILE *stream, const struct thread_dump *dump, const char *verb,
                       const struct lock *lock)
{
    fprintf(stream, "\t- %s<" ADDRESS ">", verb, lock->object);
    print_name(stream, dump, " (a ", lock->class_name, false, ")\n");
}

static void print_frame(FILE *stream, const struct thread_dump *dump, frame_id id)
{
    const struct frame *frame = names_get_frame(dump->names, id);
    const struct function *function = names_get_function(dump->names, frame->function);

    if (frame->kind == FRAME_MARKER) {
        print_name(stream, dump, "\t", function->name, false, "\n");
        return;
    }
    print_name(stream, dump, "\tat ", function->owner, true, ".");
    print_name(stream, dump, "", function->name, false, "(");
    if ((function->flags & FUNCTION_NATIVE) || !function->source_file)
        fputs((function->flags & FUNCTION_NATIVE) ? "Native Method" : "Unknown Source", stream);
    else
        print_name(stream, dump, "", function->source_file, false, "");
    fprintf(stream, frame->line && function->source_file ? ":%u)\n" : ")\n", frame->line);
}

static void print_stack(FILE *stream, const struct thread_dump *dump, const struct dumped_thread *thread)
{
    static const char *const verbs[] = {[WAITS_TO_LOCK] = "waiting to lock ",
                                        [WAITS_ON] = "waiting on ",
                                        [WAITS_PARKED] = "parking to wait for  "};

    for (size_t i = 0; i < thread->frames.count; i++) {
        print_frame(stream, dump, thread->frames.items[i]);
        if (i == 0 && thread->wait)
            print_lock(stream, dump,
                       thread->wait == WAITS_TO_LOCK && thread->is_in_wait ? "waiting to re-lock in wait() "
                                                                           : verbs[thread->wait],
                       &thread->awaited);
        vector_for_each (held, &thread->monitors)
            if (held->frame == i)
                print_lock(stream, dump, "locked ", &held->lock);
    }
}

static void print_thread(FILE *stream, const struct thread_dump *dump, const struct dumped_thread *thread)
{
    enum { FIRST_JDK_WITH_DECIMAL_IDS = 19 };
    struct status_text status = thread_dump_status(thread);

    print_name(stream, dump, "\"", thread->name, false, "\" ");
    if (thread->java_id)
        fprintf(stream, "#%" PRIu64 " %sprio=%d ", thread->java_id, thread->is_daemon ? "daemon " : "",
                thread->priority);
    fprintf(stream,
            dump->jdk < FIRST_JDK_WITH_DECIMAL_IDS ? "os_prio=0 tid=" ADDRESS " nid=0x%x %s"
                                                   : "os_prio=0 tid=" ADDRESS " nid=%u %s",
            thread->address, thread->inner_tid, status.summary);
    if (thread->is_java)
        fprintf(stream, " [" ADDRESS "]\n   java.lang.Thread.State: %s%s", thread->stack_page, status.state,
                status.detail);
    putc('\n', stream);
    print_stack(stream, dump, thread);
    if (thread->synchronizers.count)
        fputs("\n   Locked ownable synchronizers:\n", stream);
    vector_for_each (lock, &thread->synchronizers)
        print_lock(stream, dump, "", lock);
    putc('\n', stream);
}

static void print_deadlock(FILE *stream, const struct thread_dump *dump, const deadlock *cycle)
{
    fputs("\nFound one Java-level deadlock:\n=============================\n", stream);
    vector_for_each (member, cycle) {
        const struct dumped_thread *thread = *member;
        print_name(stream, dump, "\"", thread->name, false, "\":\n");
        if (thread->wait == WAITS_PARKED)
            fprintf(stream, "  waiting for ownable synchronizer " ADDRESS ", (", thread->awaited.object);
        else
            fprintf(stream, "  waiting to lock monitor " ADDRESS " (object " ADDRESS ", ", thread->monitor,
                    thread->awaited.object);
        print_name(stream, dump, "a ", thread->awaited.class_name, false, "),\n");
        print_name(stream, dump, "  which is held by \"", thread->holder->name, false, "\"\n\n");
    }
    fputs("Java stack information for the threads listed "
          "above:\n===================================================\n",
          stream);
    vector_for_each (member, cycle) {
        print_name(stream, dump, "\"", (*member)->name, false, "\":\n");
        print_stack(stream, dump, *member);
    }
}

void write_thread_dump_text(FILE *stream, const struct thread_dump *dump)
{
    time_t seconds = (time_t)(dump->taken_at / SECOND);
    char date[32];

    strftime(date, sizeof(date), "%F %T", localtime(&seconds));
    fputs(date, stream);
    print_name(stream, dump, "\nFull thread dump OpenJDK 64-Bit Server VM (", dump->release, false, "):\n\n");
    for (int is_java = 1; is_java >= 0; is_java--)
        vector_for_each (thread, &dump->threads)
            if (thread->is_java == is_java && !thread->is_left_out)
                print_thread(stream, dump, thread);
    vector_for_each (cycle, &dump->deadlocks)
        print_deadlock(stream, dump, cycle);
    if (dump->deadlocks.count)
        fprintf(stream, "\nFound %zu deadlock%s.\n", dump->deadlocks.count,
                dump->deadlocks.count > 1 ? "s" : "");
}
