#include <inttypes.h>
#include <stdio.h>

#include "intern/stable_names.h"
#include "unwind/site.h"

/* How far from the pc a trace may wander: a library's code has no known end short of its mapping's. */
enum { TRACE_REACH = 1 << 30 };

static bool accept_exit(void *context, const struct trace_exit *exit)
{
    struct site_draft *draft = context;
    enum flow flow = exit->instruction->flow;
    struct rule_builder rule;

    /* A jump through a table stays inside the function, and one to unreadable memory is no way out. */
    if (trace_exit_is_table_jump(exit) || trace_exit_is_computed_jump(exit) || flow == FLOW_JUMP ||
        !(flow == FLOW_RETURN ? trace_rule_return(exit, &rule) : trace_rule_tail_call(exit->state, &rule)))
        return false;
    draft_add_rule(draft, &rule);
    return true;
}

/* A thread inside the sigreturn system call has passed the trampoline's start. */
static bool resolve_signal_return(struct site_draft *draft)
{
    enum { TRAMPOLINE_SIZE = 9 };
    struct rule_builder rule = {0};

    for (uint64_t back = draft->is_top ? TRAMPOLINE_SIZE + 1 : 1; back--;) {
        size_t size;
        const uint8_t *code = draft_fetch(draft, draft->pc - back, &size);
        if (code && draft->arch->signal_return_rule(code, size, &rule)) {
            draft->site->kind = SITE_SIGNAL_RETURN;
            draft_add_rule(draft, &rule);
            vector_push(&draft->frames, names_plain_frame(draft->names, FRAME_MARKER, "[signal]"));
            return true;
        }
    }
    return false;
}

static bool follows_system_call(struct site_draft *draft)
{
    enum { REACH = 16 };
    size_t size;
    const uint8_t *code = draft_fetch(draft, draft->pc - REACH, &size);

    return code && size >= REACH &&
           memmem(code, REACH, draft->arch->system_call, draft->arch->system_call_size);
}

/* Without an unwind table, a thread's first frame is known by what it does when its call returns. */
static bool ends_thread(struct site_draft *draft)
{
    enum { REACH = 12 };
    size_t size;
    const uint8_t *code = draft_fetch(draft, draft->pc, &size);

    return code && size >= REACH &&
           memmem(code, REACH, draft->arch->thread_exit, draft->arch->thread_exit_size);
}

/* Hand-written functions may have no size, and others without a symbol may follow them. One ends at the first
 * instruction that control does not pass and that no branch goes beyond. */
static bool has_function_ended(struct site_draft *draft, uint64_t start, uint64_t address)
{
    enum { REACH = 4096 };
    struct instruction instruction;
    uint64_t reached = start;
    size_t size;

    for (uint64_t at = start; at <= reached && at < start + REACH; at += instruction.length) {
        const uint8_t *code = draft_fetch(draft, at, &size);
        if (!code || !draft->arch->decode(code, size, at, &instruction) || at + instruction.length > address)
            return false;
        bool is_branch = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
        if (instruction.flow != FLOW_JUMP && instruction.flow != FLOW_RETURN && at == reached)
            reached += instruction.length;
        if (is_branch && instruction.target > reached && instruction.target < start + REACH)
            reached = instruction.target;
    }
    return reached < address && reached < start + REACH;
}

static frame_id name_frame(struct names *names, const struct native_code *code)
{
    char *library = alloc_printf("%s", code->library);

    stable_library_name(library);
    char *unnamed = code->symbol ? NULL : alloc_printf("%s+0x%" PRIx64, library, code->function);
    function_id function = names_function(names, library, unnamed ? unnamed : code->symbol, "");
    free(unnamed);
    free(library);
    return names_frame(names, function, FRAME_NATIVE, 0);
}

bool site_resolve_native(struct site_draft *draft, uint64_t time)
{
    /* A return address may be the first byte of the next function. */
    uint64_t address = draft->pc - !draft->is_top;
    struct native_code code;

    if (!draft->natives->describe(draft->natives, address, time, &code))
        return false;
    draft_set_code(draft, draft->pc > TRACE_REACH ? draft->pc - TRACE_REACH : 0, draft->pc + TRACE_REACH,
                   (struct region){0});
    draft->details.known_since = code.known_since;
    if (code.unwind == UNWIND_UNKNOWN && resolve_signal_return(draft))
        return true;

    if (code.unwind == UNWIND_UNKNOWN && code.past_label &&
        has_function_ended(draft, address - code.past_label, address))
        code.symbol = NULL;
    vector_push(&draft->frames, name_frame(draft->names, &code));
    if (code.unwind == UNWIND_UNKNOWN && ends_thread(draft))
        code.unwind = UNWIND_ROOT;
    draft->site->kind = code.is_from_jaotc           ? SITE_JAOTC
                        : code.unwind == UNWIND_ROOT ? SITE_ROOT
                                                     : SITE_BY_RULE;
    draft->site->lacks_table = code.unwind == UNWIND_UNKNOWN;
    draft->site->starts_threads = code.precedes_root && draft->is_top && follows_system_call(draft);
    if (code.unwind == UNWIND_BY_RULE)
        draft_add_rule(draft, &code.rule);
    else if (code.unwind == UNWIND_UNKNOWN)
        draft_trace(draft, NULL, accept_exit);
    return true;
}
