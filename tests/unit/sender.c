#include "tests/unit/unit.h"

#include "arch/sender.h"
#include "base/alloc.h"

enum { WORDS = 64, BOTTOM = 0x7000000, FP = BOTTOM + 32 * 8, TOP = BOTTOM + WORDS * 8 };

static const struct arch *const architectures[] = {&arch_x86_64, &arch_aarch64};
static uint64_t stack[WORDS];
static struct frame_memory memory = {.stack = {BOTTOM, sizeof(stack), (const uint8_t *)stack}};

static uint64_t *slot(int index)
{
    return &stack[(FP - BOTTOM) / 8 + index];
}

/* The stack is all zeros, so the wrapper's anchor is that of a thread's outermost entry frame (JDK-8166679).
 */
TEST(entry_frame_needs_only_a_wrapper_between_fp_and_the_base)
{
    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++) {
        const struct arch *arch = architectures[i];
        const uint64_t wrong[] = {0, FP - 8, FP, TOP, TOP + 8};
        uint64_t wrapper;

        memset(stack, 0, sizeof(stack));
        *slot(arch->call_wrapper_slot) = FP + 128;
        assert_true(sender_check_entry_frame(arch, &memory, FP, BOTTOM, TOP, &wrapper));
        assert_int_equal(wrapper, FP + 128);
        assert_false(sender_check_entry_frame(arch, &memory, FP, FP, TOP, &wrapper));
        for (size_t j = 0; j < ARRAY_LENGTH(wrong); j++) {
            *slot(arch->call_wrapper_slot) = wrong[j];
            assert_false(sender_check_entry_frame(arch, &memory, FP, BOTTOM, TOP, &wrapper));
        }
    }
}

static bool accepts(const struct arch *arch, uint64_t sender_sp, uint64_t locals, uint64_t floor)
{
    struct interpreter_slots slots = arch->interpreter_slots(21);
    struct interpreted_frame frame;

    *slot(slots.sender_sp) = sender_sp;
    *slot(slots.locals) = locals;
    return sender_read_interpreted(arch, &slots, &memory, FP, floor, false, &frame);
}

TEST(interpreted_frames_have_each_architectures_order)
{
    assert_true(accepts(&arch_x86_64, FP + 32, FP + 24, BOTTOM));
    assert_true(accepts(&arch_x86_64, FP + 8, 3, BOTTOM));
    assert_false(accepts(&arch_x86_64, FP - 32, 3, BOTTOM));
    assert_false(accepts(&arch_x86_64, FP + 32, FP - 8, BOTTOM));
    assert_false(accepts(&arch_x86_64, FP + 32, 3, FP + 8));
    assert_true(accepts(&arch_aarch64, FP - 32, 3, BOTTOM));
    assert_true(accepts(&arch_aarch64, FP + 8, 3, BOTTOM)); /* as after a deoptimization */
    assert_false(accepts(&arch_aarch64, FP + 4, 3, BOTTOM));
}

TEST(signatures_are_stripped_from_return_addresses)
{
    struct registers registers = {0};

    *slot(1) = 0x003cffff80001234;
    assert_true(sender_at(&arch_aarch64, &memory, FP + 16, &registers));
    assert_int_equal(registers.value[REGISTER_PC], 0xffff80001234);
    assert_false(sender_at(&arch_aarch64, &memory, TOP + 8, &registers));
}

RUN(cmocka_unit_test(entry_frame_needs_only_a_wrapper_between_fp_and_the_base),
    cmocka_unit_test(interpreted_frames_have_each_architectures_order),
    cmocka_unit_test(signatures_are_stripped_from_return_addresses))
