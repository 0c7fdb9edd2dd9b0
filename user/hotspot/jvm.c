#include "hotspot/jvm.h"

#include "hotspot/classes.h"

struct jvm *jvm_attach(const struct arch *arch, struct memory *memory, struct natives *natives,
                       struct names *names, char problem[LAYOUT_PROBLEM_SIZE])
{
    struct jvm *jvm = alloc_zeroed(1, sizeof(*jvm));

    jvm->vm = (struct vm){.arch = arch, .memory = memory, .names = names};
    if (!layout_read(&jvm->vm.layout, memory, natives, problem)) {
        free(jvm);
        return NULL;
    }
    jvm->methods = (struct methods){.vm = &jvm->vm, .epochs = &jvm->epochs};
    jvm->classes = (struct class_cache){.vm = &jvm->vm, .epochs = &jvm->epochs};
    jvm->code = (struct code_cache){.vm = &jvm->vm, .epochs = &jvm->epochs};
    jvm->stubs = (struct stubs){.vm = &jvm->vm};
    jvm->slots = arch->interpreter_slots(jvm->vm.layout.jdk);
    jvm->epochs.vm = &jvm->vm;
    jvm_follow_start(jvm);
    return jvm;
}

static void choose_window(struct jvm *jvm)
{
    const struct layout *layout = &jvm->vm.layout;
    uint64_t start = layout->thread_anchor.offset, end = start + layout->anchor_fp.offset + 8;
    uint64_t fields[] = {start + THREAD_JNI_FUNCTIONS_AFTER_ANCHOR, layout->thread_pending_monitor.offset,
                         layout->thread_waiting_monitor.offset,     layout->thread_state.offset,
                         layout->thread_vframe_array.offset,        layout->thread_exception_pc.offset,
                         layout->thread_saved_exception_pc.offset,  jvm->continuations.thread_entry};

    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        if (fields[i] && fields[i] < start)
            start = fields[i];
        if (fields[i] + 8 > end)
            end = fields[i] + 8;
    }
    jvm->window_offset = (uint32_t)start;
    jvm->window_size = (uint32_t)(end - start);
}

void jvm_follow_start(struct jvm *jvm)
{
    const struct vm *vm = &jvm->vm;

    if (jvm->has_started)
        return;
    /* The first thread starts the others once the heap, the core classes and the first stubs are there. */
    jvm->has_started = field_read_static(vm->memory, vm->layout.thread_count) > vm->layout.early_threads;
    code_cache_locate(&jvm->code);
    jvm->call_stub_return = field_read_static(vm->memory, vm->layout.call_stub_return);
    if (!jvm->has_started)
        return;

    flags_read(vm, &jvm->flags);
    epochs_locate(&jvm->epochs, vm, &jvm->flags);
    heap_locate(&jvm->heap, vm, &jvm->flags);
    continuations_locate(&jvm->continuations, &jvm->code);
    jvm->thread_name_field =
        classes_find_field(vm, field_read_static(vm->memory, vm->layout.thread_class), "name");
    choose_window(jvm);
}

static void free_caches(struct jvm *jvm)
{
    methods_free(&jvm->methods);
    class_cache_free(&jvm->classes);
    stubs_free(&jvm->stubs);
}

void jvm_forget_names(struct jvm *jvm)
{
    free_caches(jvm);
    jvm->stubs = (struct stubs){.vm = &jvm->vm};
    if (jvm->has_started)
        continuations_locate(&jvm->continuations, &jvm->code);
}

void jvm_free(struct jvm *jvm)
{
    if (!jvm)
        return;
    free_caches(jvm);
    code_cache_free(&jvm->code);
    free(jvm);
}
