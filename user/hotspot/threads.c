#include "hotspot/threads.h"

enum { SLOT_REACH = 2048, MAX_KEY_SEQUENCE = 1 << 16 };

/* The table begins with four reserved entries, which are null. */
static bool is_jni_functions(const struct vm *vm, struct thread_kinds *kinds, uint64_t address)
{
    uint64_t entries[6];

    if (address != kinds->functions && address != kinds->other) {
        bool is_table = memory_read(vm->memory, address, entries, sizeof(entries)) &&
                        !(entries[0] | entries[1] | entries[2] | entries[3]) && entries[4] && entries[5];
        *(is_table ? &kinds->functions : &kinds->other) = address;
    }
    return address && address == kinds->functions;
}

enum java_thread_state threads_captured_state(const struct vm *vm, struct thread_kinds *kinds,
                                              const struct snapshot *snapshot)
{
    uint32_t state = (uint32_t)snapshot_thread_word(snapshot, vm->layout.thread_state.offset) & ~1U;
    uint64_t functions =
        snapshot_thread_word(snapshot, vm->layout.thread_anchor.offset + THREAD_JNI_FUNCTIONS_AFTER_ANCHOR);

    if (state < THREAD_NEW || state > THREAD_BLOCKED || !is_jni_functions(vm, kinds, functions))
        return THREAD_NOT_JAVA;
    return state == THREAD_NEW ? THREAD_IN_VM : state;
}

/* Returns the thread's id in its own pid namespace. */
static uint32_t read_tid(const struct vm *vm, uint64_t thread)
{
    uint64_t os_thread = field_read(vm->memory, thread, vm->layout.thread_os_thread);
    return (uint32_t)field_read(vm->memory, os_thread, vm->layout.os_thread_id);
}

/* glibc keeps its keys inside the thread's descriptor, and musl just above it. The descriptor lies above the
 * thread pointer on x86-64 and below it on aarch64. glibc's also holds the argument of the thread's start
 * routine, which is the same address in threads that the JVM starts; a key is told from it by the odd
 * sequence number that comes first. */
int32_t threads_find_slot(const struct vm *vm, uint64_t thread_pointer, uint32_t tid)
{
    int32_t found = 0;

    for (int32_t step = 0; step < 2 * SLOT_REACH / 8; step++) {
        int32_t slot = step < SLOT_REACH / 8 ? 8 * (step + 1) : SLOT_REACH - 8 * (step + 1);
        uint64_t pair[2];
        if (!memory_read(vm->memory, thread_pointer + (uint64_t)(int64_t)slot - 8, pair, sizeof(pair)) ||
            pair[1] % 8 || read_tid(vm, pair[1]) != tid)
            continue;
        if (pair[0] % 2 && pair[0] < MAX_KEY_SEQUENCE)
            return slot;
        found = found || slot < 0 ? found : slot;
    }
    return found;
}

static char *read_name_once(const struct heap *heap, uint32_t name_field, uint64_t thread)
{
    uint64_t object = heap_read_root(heap, thread, heap->vm->layout.thread_object);
    return heap_read_string(heap, heap_read_field(heap, object, name_field));
}

char *threads_read_name(const struct heap *heap, uint32_t name_field, uint64_t thread, uint32_t tid)
{
    char *name = read_name_once(heap, name_field, thread);
    char *again = name ? read_name_once(heap, name_field, thread) : NULL;

    /* The name is read twice because the collector may move the objects during a read. The tid is checked
     * because a new thread may have reused the address of one that ended. */
    if (!again || strcmp(name, again) != 0 || read_tid(heap->vm, thread) != tid) {
        free(name);
        name = NULL;
    }
    free(again);
    return name;
}
