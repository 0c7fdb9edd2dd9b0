/* Working out what a pc means is slow, and the same pcs come up in sample after sample. So each pc is
 * resolved once to a site: the interned frames that it stands for, and the way to their sender. This header
 * defines sites, and the draft that the resolvers for compiled methods, the interpreter, stubs and native
 * code fill in. sites.h caches the results. */
#pragma once

#include "arch/trace.h"
#include "hotspot/jvm.h"

enum site_kind {
    SITE_FIXED_FRAME,       /* the sender's sp is sp plus frame_size */
    SITE_BY_RULE,           /* the first rule that gives a plausible sender */
    SITE_INTERPRETED,       /* a whole interpreted frame; `value` is its fp */
    SITE_INTERPRETER_ENTRY, /* one that is being built; `value` is its Method */
    SITE_DEOPT_HANDLER,     /* the real return address is in the frame */
    SITE_CALL_STUB,
    SITE_SIGNAL_RETURN,
    SITE_CONTINUATION_STUB,  /* the return barrier over frozen frames, or the code that thaws them */
    SITE_CONTINUATION_ENTRY, /* a return to enterSpecial */
    SITE_JAOTC,              /* Java code in a library, whose frames are not decoded */
    SITE_ROOT,
};

enum { SITE_MAX_RULES = 3 };

struct site {
    struct blob *blob; /* NULL in native code */
    uint32_t frame_size;
    uint32_t generation; /* the code generation in which its blob needs no check */
    uint8_t kind;
    bool is_java_return : 1; /* a Java method can return here */
    bool is_coarse : 1;
    bool is_guess : 1; /* its rules are possibilities, of which the sender's checks pick one */
    bool starts_threads : 1;
    bool lacks_table : 1; /* native code whose rule, if it has one, was traced */
    uint16_t frame_count;
    struct site_details *details; /* NULL for most sites in compiled methods */
    struct site *next;            /* of the same blob, or in native code */
    uint64_t key;
    frame_id frames[]; /* leaf first */
};

struct site_details {
    struct rule *rules[SITE_MAX_RULES];
    size_t rule_count;
    bool knows_target; /* the first rule gives the registers after the jump */
    struct expression value;
    uint64_t known_since;
};

/* A site while it is being worked out. */
struct site_draft {
    const struct arch *arch;
    struct memory *memory;
    struct natives *natives;
    struct names *names;
    struct jvm *jvm; /* NULL until there is one */

    uint64_t pc;
    bool is_top; /* pc is the next instruction to run, and not a return address */
    struct site *site;
    struct site_details details;
    VECTOR(frame_id) frames;
    struct codelet_state {
        bool is_entry, has_frame;
        struct expression fp;
    } codelet;
    struct code_window {
        uint64_t start, end; /* of the code that may be traced */
        struct region held;
        uint8_t bytes[1024];
    } window;
};

/* Each fills in the draft, or fails if the pc is in no code that can be named. */
bool site_resolve_native(struct site_draft *draft, uint64_t time);
bool site_resolve_method(struct site_draft *draft, struct blob *blob);
bool site_resolve_stub(struct site_draft *draft, struct blob *blob);
bool site_resolve_interpreter(struct site_draft *draft, struct blob *blob);

/* What the resolvers share */
void draft_add_rule(struct site_draft *draft, const struct rule_builder *rule);
/* Limits tracing to a range of the target's memory, of which `held` is a copy or empty. */
void draft_set_code(struct site_draft *draft, uint64_t start, uint64_t end, struct region held);
const uint8_t *draft_fetch(void *draft, uint64_t address, size_t *size);
/* Traces from the draft's pc. The callbacks get the draft. */
bool draft_trace(struct site_draft *draft, bool (*is_landmark)(void *, uint64_t, const struct instruction *),
                 bool (*accept)(void *, const struct trace_exit *));
/* Adds the rule for a return, or the possible rules for a jump. Returns whether there was any. */
bool draft_add_exit_rules(struct site_draft *draft, const struct trace_exit *exit);
