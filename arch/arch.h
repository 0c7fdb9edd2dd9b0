/* Registers, instruction encodings and HotSpot's frame conventions differ between x86-64 and aarch64. struct
 * arch is a table of those differences, so that the walker is written only once. Everything under arch/ is a
 * pure function of registers and bytes and is compiled for every host, so any snapshot can be walked on any
 * machine. */
#pragma once

#include "arch/operation.h"
#include "arch/rule.h"

/* Where HotSpot keeps things in an interpreted frame, in words from its fp. */
struct interpreter_slots {
    int sender_sp, last_sp, method, pool_cache, locals, bcp;
    int lowest; /* the last slot of the fixed part */
};

enum { JUMP_CONTEXT_SIZE = 20 }; /* bytes; longer than any instruction */

/* An instruction at `from` that names the address `to`. */
struct reference {
    uint64_t from, to;
    enum reference_kind { REFERENCE_CALL, REFERENCE_JUMP, REFERENCE_DATA } kind;
};

typedef void reference_visitor(void *context, struct reference reference);

struct arch {
    const char *name;
    unsigned elf_machine;

    uint8_t sp, fp;
    uint8_t link;   /* holds the return address at a function's entry; REGISTER_NONE if the stack does */
    uint8_t result; /* of a system call */
    uint8_t system_call[4], system_call_size; /* the instruction */
    uint8_t thread_exit[8], thread_exit_size; /* the same behind the number of exit, as musl's clone has it */
    uint64_t callee_saved;
    uint8_t dwarf_number[REGISTER_PC];

    /* HotSpot's conventions in generated code */
    uint8_t java_thread, bcp, exception_pc;
    uint8_t trap_request;  /* the register that passes an uncommon trap its reason */
    int call_wrapper_slot; /* in an entry frame, in words from its fp */
    struct interpreter_slots (*interpreter_slots)(int jdk);
    uint8_t (*sender_sp_register)(int jdk);

    /* Takes the registers in the order that the kernel saves them. */
    void (*load_registers)(const uint64_t *saved, struct registers *registers);
    /* Fails on bytes that are no instruction, or only the start of one. */
    bool (*decode)(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction);
    /* Like decode, but gives the kind of work that the instruction does in compiled Java code. */
    bool (*describe)(const uint8_t *code, size_t size, uint64_t address, struct operation *operation);
    /* Skips instructions, much faster than decoding them, until it has passed `wanted` bytes, and returns how
     * many it passed. It stops at each instruction that transfers control or loads a constant into
     * trap_request, and may stop at any other. */
    size_t (*skim)(const uint8_t *code, size_t size, size_t wanted);
    /* Visits the references in a C++ compiler's position-independent code, in order. It does not follow the
     * flow of control, so where an address takes two instructions it may miss some and invent others. */
    void (*visit_references)(const uint8_t *code, size_t size, uint64_t address, reference_visitor *visit,
                             void *context);
    /* Optional. Whether the indirect jump that ends `code` goes into the instructions that follow it. */
    bool (*is_jump_into_following_code)(const uint8_t code[JUMP_CONTEXT_SIZE]);
    /* If `code` is the trampoline that ends a signal handler, gives the rule that restores the interrupted
     * registers. */
    bool (*signal_return_rule)(const uint8_t *code, size_t size, struct rule_builder *rule);
    /* Optional. While the kernel handles a uprobe at a function's entry, pc and sp may not match each other.
     * This sets both back to what they were at the entry. */
    void (*rewind_to_probe)(struct registers *registers, uint64_t entry);
    /* The bits of a saved return address that are the address, and not its signature. */
    uint64_t return_address_mask;

    /* Whether an interpreted frame at `fp` can have been called with this sp. */
    bool (*accepts_sender_sp)(uint64_t fp, uint64_t sender_sp);
    /* The address that a ZGC reference with colour bits stands for. */
    uint64_t (*uncolour)(uint64_t reference);
};

extern const struct arch arch_x86_64, arch_aarch64;

#if defined(__x86_64__)
#define ARCH_HOST (&arch_x86_64)
#elif defined(__aarch64__)
#define ARCH_HOST (&arch_aarch64)
#endif
