#include "record/states.h"

#include "base/text.h"

struct thread_state states_read(struct jvm *jvm, const struct sample *sample, const struct snapshot *snapshot)
{
    struct thread_state state = {.kernel = sample->cause == CAUSE_SLEEP        ? KERNEL_SLEEPING
                                           : sample->cause == CAUSE_PREEMPTION ? KERNEL_RUNNABLE
                                                                               : KERNEL_RUNNING};

    switch (jvm ? threads_captured_state(&jvm->vm, &jvm->thread_kinds, snapshot) : THREAD_NOT_JAVA) {
    case THREAD_IN_JAVA:
        state.jvm = JVM_JAVA;
        break;
    case THREAD_IN_NATIVE:
        state.jvm = JVM_NATIVE;
        break;
    case THREAD_IN_VM:
        state.jvm = JVM_VM;
        break;
    case THREAD_BLOCKED:
        state.jvm = JVM_BLOCKED;
        break;
    default:
        /* In the first samples the thread is not captured, and the pc tells what it can. */
        state.jvm = jvm && code_cache_holds(&jvm->code, snapshot->registers.value[REGISTER_PC]) ? JVM_JAVA
                    : state.kernel == KERNEL_SLEEPING                                           ? JVM_BLOCKED
                                                                                                : JVM_VM;
    }
    return state;
}

static const struct function *innermost_java_method(const struct names *names, const frame_list *frames)
{
    vector_for_each (id, frames) {
        const struct frame *frame = names_get_frame(names, *id);
        if (frame_kind_is_java(frame->kind))
            return names_get_function(names, frame->function);
    }
    return NULL;
}

/* A thread stops for a safepoint on its way out of any wait, while the method for that wait is still on its
 * stack. From JDK 13 only the safepoint's barrier waits through libc's `syscall`, which tells it from the
 * other waits in a libjvm.so that has no symbols. */
static bool is_held_at_safepoint(const struct names *names, const frame_list *frames)
{
    vector_for_each (id, frames) {
        const struct frame *frame = names_get_frame(names, *id);
        if (frame_kind_is_java(frame->kind))
            break;
        const char *name = names_get_string(names, names_get_function(names, frame->function)->name);
        if (frame->kind == FRAME_NATIVE &&
            (text_starts_with(name, SAFEPOINT_WAIT_PREFIX) || strcmp(name, "syscall") == 0))
            return true;
    }
    return false;
}

/* A Java thread that blocks anywhere but in one of the methods for it has stopped for the VM. */
static enum wait_reason reason_by_method(const struct names *names, const struct function *method)
{
    static const struct {
        const char *owner, *prefix;
        enum wait_reason reason;
    } methods[] = {
        {"/misc/Unsafe", "park", WAIT_PARK},
        {"java/lang/Thread", "sleep", WAIT_SLEEP},
        {"java/lang/Object", "wait", WAIT_OBJECT},
        {"java/lang/ref/Reference", "waitFor", WAIT_NONE},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(methods); i++)
        if (text_ends_with(names_get_string(names, method->owner), methods[i].owner) &&
            text_starts_with(names_get_string(names, method->name), methods[i].prefix))
            return methods[i].reason;
    return WAIT_SAFEPOINT;
}

static bool is_waiting(struct thread_state state)
{
    return state.jvm == JVM_BLOCKED || (state.jvm == JVM_NATIVE && state.kernel == KERNEL_SLEEPING);
}

enum wait_reason states_find_reason(const struct jvm *jvm, struct thread_state state,
                                    const struct snapshot *snapshot, const frame_list *frames)
{
    if (!jvm || !is_waiting(state))
        return WAIT_NONE;
    const struct names *names = jvm->vm.names;
    const struct function *method = innermost_java_method(names, frames);
    if (!method)
        return WAIT_NONE;
    if (state.jvm == JVM_NATIVE)
        return WAIT_IO;
    if (is_held_at_safepoint(names, frames))
        return WAIT_SAFEPOINT;
    if (snapshot_thread_word(snapshot, jvm->vm.layout.thread_pending_monitor.offset))
        return WAIT_MONITOR;
    return reason_by_method(names, method);
}
