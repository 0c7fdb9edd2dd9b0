#include "hotspot/layout_check.h"

#include <stdio.h>

#include "hotspot/classes.h"

enum { MAX_THREADS = 16, MAX_SUPERCLASSES = 32, MAX_WINDOW_SIZE = 4096 };

/* Threads move on, and the collector moves objects, while they are read. So a check needs only a majority. */
struct votes {
    unsigned agree, disagree;
};

static void vote(struct votes *votes, bool agrees)
{
    ++*(agrees ? &votes->agree : &votes->disagree);
}

static void check_state(struct jvm *jvm, uint64_t thread, struct votes *votes)
{
    struct cursor window = vm_copy(&jvm->vm, thread + jvm->window_offset, jvm->window_size % MAX_WINDOW_SIZE);
    struct snapshot snapshot = {.jvm_thread = thread,
                                .thread = {thread + jvm->window_offset, window.size, window.bytes}};

    vote(votes, threads_captured_state(&jvm->vm, &jvm->thread_kinds, &snapshot) != THREAD_NOT_JAVA);
    vm_release(&window);
}

static void check_class(struct jvm *jvm, uint64_t thread, struct votes *votes)
{
    const struct vm *vm = &jvm->vm;
    uint64_t wanted = field_read_static(vm->memory, vm->layout.thread_class);
    uint64_t klass = heap_class_of(&jvm->heap, heap_read_root(&jvm->heap, thread, vm->layout.thread_object));

    for (int i = 0; i < MAX_SUPERCLASSES && klass && klass != wanted; i++)
        klass = field_read(vm->memory, klass, vm->layout.class_super);
    vote(votes, klass && klass == wanted);
}

static void check_name(struct jvm *jvm, uint64_t thread, struct votes *votes)
{
    uint64_t object = heap_read_root(&jvm->heap, thread, jvm->vm.layout.thread_object);
    char *name = heap_read_string(&jvm->heap, heap_read_field(&jvm->heap, object, jvm->thread_name_field));

    vote(votes, name);
    free(name);
}

static uint64_t read_slot(const struct vm *vm, uint64_t fp, int slot)
{
    return memory_read_word(vm->memory, fp + (uint64_t)(int64_t)slot * sizeof(uint64_t));
}

/* The JVM's own threads wait in native methods that are too seldom called to be compiled. The frame that
 * called one has a Method, that method's cache and a pointer into its bytecodes. */
static void check_interpreted_frame(struct jvm *jvm, uint64_t thread, struct votes *votes)
{
    const struct vm *vm = &jvm->vm;
    const struct layout *layout = &vm->layout;
    uint64_t callee = field_read(vm->memory, thread + layout->thread_anchor.offset, layout->anchor_fp);
    uint64_t fp = read_slot(vm, callee, 0);

    if (!stubs_find_codelet(
            &jvm->stubs, field_read(vm->memory, thread + layout->thread_anchor.offset, layout->anchor_pc)) ||
        !stubs_find_codelet(&jvm->stubs, read_slot(vm, callee, 1) & vm->arch->return_address_mask))
        return;
    uint64_t constant = field_read(vm->memory, read_slot(vm, fp, jvm->slots.method), layout->method_constant);
    uint64_t cache =
        field_read(vm->memory, field_read(vm->memory, constant, layout->constant_pool), layout->pool_cache);
    vote(votes, cache && cache == read_slot(vm, fp, jvm->slots.pool_cache) &&
                    read_slot(vm, fp, jvm->slots.bcp) - constant - layout->constant_size <
                        field_read(vm->memory, constant, layout->constant_code_size));
}

static const struct thread_check {
    void (*check)(struct jvm *jvm, uint64_t thread, struct votes *votes);
    const char *field;
} thread_checks[] = {
    {check_state, "JavaThread::_thread_state or _jni_environment"},
    {check_class, "JavaThread::_threadObj or oopDesc::_compressed_klass"},
    {check_name, "InstanceKlass::_fieldinfo_stream"},
};

static struct votes check_threads(struct jvm *jvm, void (*check)(struct jvm *, uint64_t, struct votes *))
{
    const struct vm *vm = &jvm->vm;
    uint64_t list = field_read_static(vm->memory, vm->layout.thread_list);
    uint64_t count = field_read(vm->memory, list, vm->layout.thread_list_length);
    uint64_t items = field_read(vm->memory, list, vm->layout.thread_list_items);
    struct votes votes = {0};

    for (uint64_t i = 0; i < count && i < MAX_THREADS; i++)
        check(jvm, read_slot(vm, items, (int)i), &votes);
    return votes;
}

/* The outermost scope of every record is the compiled method itself. */
static bool has_own_scopes(const struct blob *nmethod)
{
    const struct scopes *scopes = &nmethod->scopes;

    for (const struct scope *scope = scopes->scopes; scope < scopes->scopes + scopes->scope_count; scope++)
        if (scope->caller == NO_SCOPE && scopes->methods[scope->method] != nmethod->identity.method)
            return false;
    return true;
}

/* Every program calls these often. A JVM that has compiled none of them gets no vote. */
static struct votes check_compiled_methods(const struct vm *vm)
{
    static const char *const names[] = {"hashCode", "equals", "charAt", "length", "isLatin1", "coder"};
    uint64_t string_class = field_read_static(vm->memory, vm->layout.string_class);
    struct votes votes = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        uint64_t code =
            field_read(vm->memory, classes_find_method(vm, string_class, names[i]), vm->layout.method_code);
        struct blob *blob = code ? blob_read(vm, code, 0) : NULL;
        if (code)
            vote(&votes, blob && blob->kind == BLOB_NMETHOD && has_own_scopes(blob));
        if (blob)
            blob_free(blob);
    }
    return votes;
}

static const char *find_fault(struct jvm *jvm)
{
    if (!jvm->has_started || !jvm->vm.layout.thread_list.size)
        return "ThreadsSMRSupport::_java_thread_list";
    for (const struct thread_check *each = thread_checks; each < thread_checks + ARRAY_LENGTH(thread_checks);
         each++) {
        struct votes votes = check_threads(jvm, each->check);
        if (votes.agree <= votes.disagree)
            return each->field;
    }
    /* Under -Xcomp no frame is interpreted. */
    struct votes interpreted = check_threads(jvm, check_interpreted_frame),
                 compiled = check_compiled_methods(&jvm->vm);
    if (compiled.agree < compiled.disagree)
        return "nmethod::_scopes_data_offset";
    return interpreted.agree < interpreted.disagree || !(interpreted.agree || compiled.agree)
               ? "frame::interpreter_frame_method_offset"
               : NULL;
}

bool layout_check(struct jvm *jvm, char problem[LAYOUT_PROBLEM_SIZE])
{
    const char *field = jvm->vm.layout.jdk > NEWEST_KNOWN_JDK ? find_fault(jvm) : NULL;

    if (field)
        snprintf(problem, LAYOUT_PROBLEM_SIZE,
                 "it is JDK %d, whose threads do not bear out what hotwalk expects of %s", jvm->vm.layout.jdk,
                 field);
    return !field;
}
