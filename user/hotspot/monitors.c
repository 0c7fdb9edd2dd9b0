#include "hotspot/monitors.h"

enum { MAX_MONITORS = 256, LONGEST_SCOPE = 30, LONGEST_MONITOR = 16 };

/* Under the frame's fixed part lie pairs of a lock word and an object. The last slot of that part tells where
 * they end. */
void monitors_of_interpreted_frame(const struct jvm *jvm, const struct region *stack, uint64_t fp,
                                   object_list *objects)
{
    enum { PAIR_SIZE = 16 };
    uint64_t bottom = fp + 8 * (uint64_t)(int64_t)jvm->slots.lowest, top, object;

    if (!region_read(stack, bottom, &top))
        return;
    top = sender_absolute(fp, top);
    for (; top < bottom && bottom - top <= MAX_MONITORS * PAIR_SIZE; top += PAIR_SIZE)
        if (region_read(stack, top + 8, &object) && object)
            vector_push(objects, object);
}

struct frame_values {
    const struct heap *heap;
    const struct region *stack;
    const struct blob *nmethod;
    uint64_t sp, fp;
};

/* A location is four bits of type, a bit that is set for a register, and an offset in units of 4 bytes.
 * Across a call, fp is the only register that compiled code keeps anything in. */
static uint64_t read_location(const struct frame_values *frame, uint32_t location)
{
    enum { TYPE_MASK = 15, IN_REGISTER = 16, OFFSET_SHIFT = 5, TYPE_OOP = 2 };
    const struct heap *heap = frame->heap;
    uint64_t word = frame->fp;

    if (!(location & IN_REGISTER) &&
        !region_read(frame->stack, frame->sp + 4 * (uint64_t)(location >> OFFSET_SHIFT), &word))
        return 0;
    return (location & TYPE_MASK) == TYPE_OOP ? word : heap_decompress(heap, (uint32_t)word);
}

static uint64_t read_constant(const struct frame_values *frame, uint32_t index)
{
    return index ? memory_read_word(frame->heap->vm->memory,
                                    frame->nmethod->constants + 8 * (uint64_t)(index - 1))
                 : 0;
}

/* After its caller, method and bci a scope has the offsets of its locals, expressions and monitors. A monitor
 * is the location of its lock word, its object, and a byte that says whether the compiler has done away with
 * the lock. */
void monitors_of_scope(const struct heap *heap, const struct region *stack, const struct blob *nmethod,
                       uint32_t scope, uint64_t sp, uint64_t fp, object_list *objects)
{
    enum { NUMBERS_BEFORE_MONITORS = 5, VALUE_IN_LOCATION = 0, VALUE_CONSTANT_OOP = 2 };
    const struct frame_values frame = {heap, stack, nmethod, sp, fp};
    const struct layout *layout = &heap->vm->layout;
    struct cursor data =
        scopes_copy_data(&nmethod->scopes, heap->vm, nmethod->scopes.scopes[scope].offset, LONGEST_SCOPE);
    size_t first = objects->count;

    for (int i = 0; i < NUMBERS_BEFORE_MONITORS; i++)
        layout_take_number(layout, &data);
    uint32_t offset = layout_take_number(layout, &data);
    vm_release(&data);
    if (!offset)
        return;

    data = scopes_copy_data(&nmethod->scopes, heap->vm, offset, MAX_MONITORS * LONGEST_MONITOR);
    for (uint32_t count = layout_take_number(layout, &data); count && !data.overran; count--) {
        layout_take_number(layout, &data);
        uint32_t kind = layout_take_number(layout, &data);
        /* An object that was never allocated is described at length, and no other thread can want it. */
        if (kind != VALUE_IN_LOCATION && kind != VALUE_CONSTANT_OOP)
            break;
        uint32_t where = layout_take_number(layout, &data);
        uint64_t object =
            kind == VALUE_IN_LOCATION ? read_location(&frame, where) : read_constant(&frame, where);
        cursor_take(&data, 1);
        if (object && !data.overran)
            vector_push(objects, object);
    }
    vm_release(&data);

    for (size_t low = first, high = objects->count; low + 1 < high; low++, high--) {
        uint64_t object = objects->items[low];
        objects->items[low] = objects->items[high - 1];
        objects->items[high - 1] = object;
    }
}

uint64_t monitors_read_object(const struct heap *heap, uint64_t monitor)
{
    return heap_read_root(heap, monitor, heap->vm->layout.monitor_object);
}

uint64_t monitors_read_owner(const struct heap *heap, uint64_t monitor)
{
    return field_read(heap->vm->memory, monitor, heap->vm->layout.monitor_owner);
}
