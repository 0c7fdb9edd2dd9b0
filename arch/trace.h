/* Prologues, epilogues, stubs and hand-written assembly often have no unwind table, yet a sample can land in
 * them. Whatever state a function is in, the instructions between the pc and its exit restore sp, fp and the
 * return address. The tracer finds a path to an exit and executes it symbolically, which tells where those
 * values are now. It needs no knowledge of any particular piece of code. */
#pragma once

#include "arch/arch.h"

enum { TRACE_MAX_STORES = 160 };

/* Registers and memory at the end of a path, in terms of those at its start. */
struct trace_state {
    const struct arch *arch;
    struct expression registers[REGISTER_COUNT];
    struct trace_store {
        struct expression address, value;
    } stores[TRACE_MAX_STORES];
    size_t store_count;
    uint16_t next_opaque;
};

/* An exit ends a path. It is a return, an indirect jump, a jump that leaves the code, or a landmark: an
 * instruction at which the frame's shape is known. */
struct trace_exit {
    const struct trace_state *state; /* after the instruction, unless that is a call */
    const struct instruction *instruction;
    uint64_t address;
};

struct trace_request {
    const struct arch *arch;
    uint64_t pc;
    /* Gives the bytes at an address and how many follow, or NULL outside the code. */
    const uint8_t *(*fetch)(void *context, uint64_t address, size_t *size);
    /* Optional. Whether the frame's shape is known at this instruction. */
    bool (*is_landmark)(void *context, uint64_t address, const struct instruction *instruction);
    /* Returns whether the caller can be found from this exit. If not, the search goes on. */
    bool (*accept)(void *context, const struct trace_exit *exit);
    void *context;
    struct expression fp; /* at the pc: the register itself, or sp plus a constant where that is known */
};

/* Offers the exits to `accept`: nearest first, those behind calls later, since a call may not return, and
 * jumps that leave the code last. Returns whether one was accepted. Not reentrant. */
bool trace_run(const struct trace_request *request);

/* The word at `address` at the end of the path. */
struct expression trace_load(const struct trace_state *state, struct expression address);
bool trace_has_stored(const struct trace_state *state, struct expression address);
/* Where a function that is entered in this state will return to. */
struct expression trace_return_address(const struct trace_state *state);
bool trace_exit_is_table_jump(const struct trace_exit *exit);
/* Whether it jumps to an address that the code has worked out, as a switch in position-independent code does.
 */
bool trace_exit_is_computed_jump(const struct trace_exit *exit);

/* Each of the next four makes a rule from the state at an exit, and fails if pc or sp would be unknown. */

/* The caller continues at `pc` with this sp, and with the callee-saved registers as they then are. */
bool trace_rule_resume(const struct trace_state *state, struct expression pc, struct expression sp,
                       struct rule_builder *rule);
/* The exit goes to the caller. */
bool trace_rule_return(const struct trace_exit *exit, struct rule_builder *rule);
/* The exit enters another function, which will return in this one's stead. */
bool trace_rule_tail_call(const struct trace_state *state, struct rule_builder *rule);
/* A frame that ends in a saved fp and a return address lies just under `sender_sp`. */
bool trace_rule_frame(const struct trace_state *state, struct expression sender_sp,
                      struct rule_builder *rule);
