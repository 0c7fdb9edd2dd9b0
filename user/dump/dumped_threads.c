#include "dump/dumped_threads.h"

#include "base/sorted.h"
#include "hotspot/monitors.h"

enum { MIN_PRIORITY = 1, MAX_PRIORITY = 10 };

void thread_reader_init(struct thread_reader *reader, const struct jvm *jvm)
{
    nearby_reads_init(&reader->reads, jvm->vm.memory);
    reader->vm = jvm->vm;
    reader->vm.memory = &reader->reads.memory;
    reader->heap = jvm->heap;
    reader->heap.vm = &reader->vm;
    reader->objects = (struct objects){.heap = &reader->heap};
}

void thread_reader_free(struct thread_reader *reader)
{
    objects_free(&reader->objects);
}

/* Its Java name, or the kernel's if it has none. */
static string_id read_name(const struct thread_reader *reader, const struct walked_sample *walked)
{
    const struct sample *sample = walked->sample;
    uint64_t thread =
        sample->jvm_thread ? sample->jvm_thread : target_find_jvm_thread(walked->target, sample);
    char *name = thread ? threads_read_name(&reader->heap, target_jvm(walked->target)->thread_name_field,
                                            thread, sample->inner_tid)
                        : NULL;
    struct pool *strings = &walked->profile->names.strings;
    string_id id = name ? pool_intern_text(strings, name)
                        : pool_intern(strings, sample->comm, strnlen(sample->comm, sizeof(sample->comm)));

    free(name);
    return id;
}

static struct lock describe_lock(struct objects *objects, uint64_t object)
{
    return (struct lock){object, object ? objects_describe_class(objects, object) : 0};
}

/* Returns the Thread. */
static uint64_t read_java_thread(struct objects *objects, struct dumped_thread *thread)
{
    uint64_t object = heap_read_root(objects->heap, thread->address, objects->heap->vm->layout.thread_object);

    /* While a collection moves the object, it is not found at either place. */
    thread->status = STATUS_UNKNOWN;
    if (objects_read_number(objects, object, "eetop", 8) != thread->address)
        return 0;
    uint64_t holder = objects_read_reference(objects, object, "holder"), fields = holder ? holder : object;
    int priority = (int)objects_read_number(objects, fields, "priority", 4);
    if (priority < MIN_PRIORITY || priority > MAX_PRIORITY)
        return object;
    thread->java_id = objects_read_number(objects, object, "tid", 8);
    thread->priority = priority;
    thread->is_daemon = objects_read_number(objects, fields, "daemon", 1);
    thread->status = (enum java_status)objects_read_number(objects, fields, "threadStatus", 4);
    return object;
}

static void read_wait(struct objects *objects, const struct walked_sample *walked,
                      struct dumped_thread *thread, struct ownership *ownership)
{
    const struct jvm *jvm = target_jvm(walked->target);
    uint64_t pending = snapshot_thread_word(walked->snapshot, jvm->vm.layout.thread_pending_monitor.offset);
    uint64_t waiting = snapshot_thread_word(walked->snapshot, jvm->vm.layout.thread_waiting_monitor.offset);

    if (pending || waiting) {
        /* A thread that has been notified waits for the lock again, still inside Object.wait. */
        thread->wait = pending || thread->status == STATUS_BLOCKED ? WAITS_TO_LOCK : WAITS_ON;
        thread->is_in_wait = waiting;
        thread->monitor = pending ? pending : waiting;
        thread->awaited = describe_lock(objects, monitors_read_object(objects->heap, thread->monitor));
        ownership->awaited_owner =
            thread->wait == WAITS_TO_LOCK ? monitors_read_owner(objects->heap, thread->monitor) : 0;
    } else if (label_set_state(&walked->labels).reason == WAIT_PARK) {
        thread->awaited =
            describe_lock(objects, objects_read_reference(objects, ownership->thread_object, "parkBlocker"));
        thread->wait = WAITS_PARKED;
        ownership->awaited_owner =
            objects_read_reference(objects, thread->awaited.object, "exclusiveOwnerThread");
    }
    if (!thread->awaited.object)
        thread->wait = WAITS_FOR_NOTHING;
}

static void add_monitors(struct objects *objects, object_list *locked, size_t frame,
                         struct dumped_thread *thread)
{
    vector_for_each (object, locked)
        /* The top frame already lists the monitor that it is trying to enter. */
        if (frame || thread->wait != WAITS_TO_LOCK || *object != thread->awaited.object)
            vector_push(&thread->monitors, (struct held_lock){describe_lock(objects, *object), frame});
    locked->count = 0;
}

static void read_frames(struct objects *objects, const struct walked_sample *walked,
                        struct dumped_thread *thread)
{
    const struct region *stack = &walked->snapshot->stack;
    size_t *kept_index = alloc_zeroed(walked->frames->count, sizeof(*kept_index));
    object_list locked = {0};

    for (size_t i = 0; i < walked->frames->count; i++) {
        enum frame_kind kind = names_get_frame(&walked->profile->names, walked->frames->items[i])->kind;
        kept_index[i] = thread->frames.count;
        if (frame_kind_is_java(kind) || (kind == FRAME_MARKER && walked->result.outcome != WALK_WHOLE))
            vector_push(&thread->frames, walked->frames->items[i]);
    }
    vector_for_each (place, &target_walker(walked->target)->places) {
        size_t index = place->frame;
        if (!place->nmethod && index < walked->frames->count) {
            monitors_of_interpreted_frame(target_jvm(walked->target), stack, place->fp, &locked);
            add_monitors(objects, &locked, kept_index[index], thread);
        }
        for (uint32_t scope = place->scope;
             place->nmethod && scope != NO_SCOPE && index < walked->frames->count;
             scope = place->nmethod->scopes.scopes[scope].caller) {
            monitors_of_scope(objects->heap, stack, place->nmethod, scope, place->sp, place->fp, &locked);
            add_monitors(objects, &locked, kept_index[index++], thread);
        }
    }
    vector_free(&locked);
    free(kept_index);
}

void dumped_threads_read(struct thread_reader *reader, const struct walked_sample *walked,
                         struct dumped_thread *thread, struct ownership *ownership)
{
    const struct snapshot *snapshot = walked->snapshot;
    struct jvm *jvm = target_jvm(walked->target);
    struct objects *objects = &reader->objects;

    /* The cache never notices a change, so it serves one thread only. */
    nearby_reads_init(&reader->reads, jvm->vm.memory);
    *thread = (struct dumped_thread){
        .name = read_name(reader, walked),
        .tid = walked->sample->tid,
        .inner_tid = walked->sample->inner_tid,
        .address = snapshot->jvm_thread,
        .state = label_set_state(&walked->labels),
        .is_java = threads_captured_state(&jvm->vm, &jvm->thread_kinds, snapshot) != THREAD_NOT_JAVA,
    };
    *ownership = (struct ownership){.stack_start = snapshot->stack.start, .stack_top = snapshot->stack_top};
    if (!thread->is_java)
        return;
    thread->stack_page = snapshot_thread_word(snapshot, jvm->vm.layout.thread_anchor.offset +
                                                            jvm->vm.layout.anchor_sp.offset) &
                         ~UINT64_C(0xfff);
    ownership->owner_id = field_read(reader->vm.memory, thread->address, jvm->vm.layout.thread_owner_id);
    ownership->thread_object = read_java_thread(objects, thread);
    read_wait(objects, walked, thread, ownership);
    read_frames(objects, walked, thread);
}

struct stack_owner {
    uint64_t start, top;
    struct dumped_thread *thread;
};

struct owners {
    struct map by_number; /* a JavaThread, its id or its Thread */
    VECTOR(struct stack_owner) by_stack;
};

static void index_owners(struct owners *owners, struct thread_dump *dump, const struct ownership *ownerships)
{
    vector_for_each (thread, &dump->threads) {
        const struct ownership *ownership = &ownerships[thread - dump->threads.items];
        if (!thread->is_java)
            continue;
        map_put(&owners->by_number, thread->address, thread);
        map_put(&owners->by_number, ownership->owner_id, thread);
        map_put(&owners->by_number, ownership->thread_object, thread);
        vector_push(&owners->by_stack,
                    (struct stack_owner){ownership->stack_start, ownership->stack_top, thread});
    }
    map_remove(&owners->by_number, 0);
    vector_sort(&owners->by_stack, sorted_compare);
}

static struct dumped_thread *find_holder(struct owners *owners, const struct map *by_locked,
                                         const struct dumped_thread *waiter, uint64_t owner)
{
    const struct stack_owner *stack = vector_floor(&owners->by_stack, owner);
    struct dumped_thread *holder = map_get(&owners->by_number, owner);

    if (holder || waiter->wait != WAITS_TO_LOCK)
        return holder;
    return stack && owner < stack->top ? stack->thread : map_get(by_locked, waiter->awaited.object);
}

static void note_holding(struct dumped_thread *holder, const struct dumped_thread *waiter)
{
    vector_for_each (lock, &holder->synchronizers)
        if (lock->object == waiter->awaited.object)
            return;
    vector_for_each (held, &holder->monitors)
        if (held->lock.object == waiter->awaited.object && waiter->wait == WAITS_TO_LOCK)
            return;
    /* A frame that is running, or native code, does not show what it has locked. */
    if (waiter->wait == WAITS_TO_LOCK)
        vector_push(&holder->monitors, (struct held_lock){waiter->awaited, 0});
    else
        vector_push(&holder->synchronizers, waiter->awaited);
}

void dumped_threads_link(struct thread_dump *dump, const struct ownership *ownerships)
{
    struct owners owners = {0};
    struct map by_locked = {0};

    index_owners(&owners, dump, ownerships);
    vector_for_each (thread, &dump->threads)
        vector_for_each (held, &thread->monitors)
            if (held->lock.object != thread->awaited.object) /* Object.wait has let go of it */
                map_put(&by_locked, held->lock.object, thread);

    vector_for_each (thread, &dump->threads) {
        uint64_t owner = ownerships[thread - dump->threads.items].awaited_owner;
        struct dumped_thread *holder = owner ? find_holder(&owners, &by_locked, thread, owner) : NULL;
        /* A thread may have got its monitor since its stack was copied. */
        if (holder && (holder != thread || thread->wait == WAITS_PARKED)) {
            thread->holder = holder;
            note_holding(holder, thread);
        }
    }
    map_clear(&by_locked, NULL);
    map_clear(&owners.by_number, NULL);
    vector_free(&owners.by_stack);
}
