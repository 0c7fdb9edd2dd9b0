#include <inttypes.h>
#include <jansson.h>

#include "output/thread_dump.h"

/* An empty name is left out. */
static json_t *encode_name(const struct thread_dump *dump, string_id name, bool is_class)
{
    char *text = thread_dump_text(dump, name, is_class);
    json_t *encoded = name ? json_string(text) : NULL;

    free(text);
    return encoded;
}

static json_t *encode_lock(const struct thread_dump *dump, const struct lock *lock)
{
    return json_pack("{s:o, s:o*}", "address", json_sprintf("0x%016" PRIx64, lock->object), "class",
                     encode_name(dump, lock->class_name, false));
}

static json_t *encode_frame(const struct thread_dump *dump, const struct dumped_thread *thread, size_t index)
{
    const struct frame *frame = names_get_frame(dump->names, thread->frames.items[index]);
    const struct function *function = names_get_function(dump->names, frame->function);

    if (frame->kind == FRAME_MARKER)
        return json_pack("{s:o}", "marker", encode_name(dump, function->name, false));
    json_t *locked = json_array();
    vector_for_each (held, &thread->monitors)
        if (held->frame == index)
            json_array_append_new(locked, encode_lock(dump, &held->lock));
    return json_pack("{s:o*, s:o*, s:o*, s:o*, s:b, s:o}", "class", encode_name(dump, function->owner, true),
                     "method", encode_name(dump, function->name, false), "file",
                     encode_name(dump, function->source_file, false), "line",
                     frame->line ? json_integer(frame->line) : NULL, "native",
                     (function->flags & FUNCTION_NATIVE), "locked", locked);
}

static json_t *encode_wait(const struct thread_dump *dump, const struct dumped_thread *thread)
{
    static const char *const kinds[] = {
        [WAITS_TO_LOCK] = "lock", [WAITS_ON] = "notify", [WAITS_PARKED] = "unpark"};

    if (!thread->wait)
        return NULL;
    return json_pack("{s:s, s:o, s:o*}", "for", kinds[thread->wait], "object",
                     encode_lock(dump, &thread->awaited), "held_by",
                     thread->holder ? json_integer(thread->holder->tid) : NULL);
}

static json_t *encode_thread(const struct thread_dump *dump, const struct dumped_thread *thread)
{
    json_t *encoded =
        json_pack("{s:o*, s:I, s:s, s:s*, s:s}", "name", encode_name(dump, thread->name, false), "tid",
                  (json_int_t)thread->tid, "jvm_state", jvm_state_name(thread->state.jvm), "reason",
                  thread->state.reason ? wait_reason_name(thread->state.reason) : NULL, "kernel_state",
                  kernel_state_name(thread->state.kernel));
    if (!thread->is_java)
        return encoded;

    json_t *frames = json_array(), *synchronizers = json_array();
    for (size_t i = 0; i < thread->frames.count; i++)
        json_array_append_new(frames, encode_frame(dump, thread, i));
    vector_for_each (lock, &thread->synchronizers)
        json_array_append_new(synchronizers, encode_lock(dump, lock));
    json_object_update_new(
        encoded,
        json_pack("{s:I, s:b, s:i, s:s, s:o*, s:o, s:o}", "id", (json_int_t)thread->java_id, "daemon",
                  thread->is_daemon, "priority", thread->priority, "state", thread_dump_status(thread).state,
                  "waits", encode_wait(dump, thread), "synchronizers", synchronizers, "frames", frames));
    return encoded;
}

void write_thread_dump_json(FILE *stream, const struct thread_dump *dump)
{
    json_t *threads = json_array(), *deadlocks = json_array();

    vector_for_each (thread, &dump->threads)
        if (!thread->is_left_out)
            json_array_append_new(threads, encode_thread(dump, thread));
    vector_for_each (cycle, &dump->deadlocks) {
        json_t *members = json_array();
        vector_for_each (member, cycle)
            json_array_append_new(members, json_integer((*member)->tid));
        json_array_append_new(deadlocks, members);
    }
    json_t *root = json_pack("{s:i, s:o*, s:I, s:o, s:o}", "pid", dump->pid, "release",
                             encode_name(dump, dump->release, false), "taken_at_ns",
                             (json_int_t)dump->taken_at, "threads", threads, "deadlocks", deadlocks);
    json_dumpf(root, stream, JSON_COMPACT);
    putc('\n', stream);
    json_decref(root);
}
