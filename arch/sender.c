#include "arch/sender.h"

/* A method handle linker pops its last argument, and an adapter aligns sp. */
enum { SP_SLACK = 32 };

static bool read_slot(struct frame_memory *memory, uint64_t fp, int slot, uint64_t *value)
{
    return frame_memory_read(memory, fp + (uint64_t)(int64_t)slot * WORD_SIZE, value);
}

bool sender_read_interpreted(const struct arch *arch, const struct interpreter_slots *slots,
                             struct frame_memory *memory, uint64_t fp, uint64_t floor, bool is_frozen,
                             struct interpreted_frame *frame)
{
    uint64_t locals;

    frame->fp = fp;
    if (fp % WORD_SIZE || fp < floor || !read_slot(memory, fp, RETURN_ADDRESS_SLOT, &frame->sender_pc) ||
        !read_slot(memory, fp, LINK_SLOT, &frame->sender_fp) ||
        !read_slot(memory, fp, slots->sender_sp, &frame->sender_sp) ||
        !read_slot(memory, fp, slots->method, &frame->method) ||
        !read_slot(memory, fp, slots->pool_cache, &frame->pool_cache) ||
        !read_slot(memory, fp, slots->locals, &locals) || !read_slot(memory, fp, slots->bcp, &frame->bcp))
        return false;
    if (is_frozen) {
        frame->sender_sp = sender_absolute(fp, frame->sender_sp);
        return sender_absolute(fp, locals) >= fp;
    }
    return sender_absolute(fp, locals) >= fp && arch->accepts_sender_sp(fp, frame->sender_sp);
}

bool sender_is_adjacent(const struct interpreter_slots *slots, struct frame_memory *memory, uint64_t fp,
                        uint64_t sp)
{
    uint64_t last_sp;

    if (fp < sp || !read_slot(memory, fp, slots->last_sp, &last_sp))
        return false;
    if (!last_sp)
        return true;
    /* An adapter may copy the arguments below last_sp, and those fit between last_sp and fp. */
    last_sp = sender_absolute(fp, last_sp);
    return last_sp < fp && sp <= last_sp + SP_SLACK && sp + SP_SLACK + (fp - last_sp) >= last_sp;
}

/* The wrapper's anchor is not looked at. HotSpot's is_entry_frame_valid wants its sp above this frame, but in
 * a thread's outermost entry frame that sp is zero (JDK-8166679). */
bool sender_check_entry_frame(const struct arch *arch, struct frame_memory *memory, uint64_t fp,
                              uint64_t floor, uint64_t stack_top, uint64_t *wrapper)
{
    return fp > floor && read_slot(memory, fp, arch->call_wrapper_slot, wrapper) && *wrapper > fp &&
           *wrapper < stack_top;
}
