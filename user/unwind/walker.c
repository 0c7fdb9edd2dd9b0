#include <stdio.h>

#include "unwind/walk.h"

/* Each step but a few near the top moves up the stack, so these only bound what corrupt data can do. */
enum { MAX_STEPS = 1 << 17, MAX_FRAMES = 1 << 19, MAX_STEPS_IN_PLACE = 4 };

void walker_init(struct walker *walker, const struct arch *arch, struct memory *memory,
                 struct natives *natives, struct names *names)
{
    *walker = (struct walker){0};
    sites_init(&walker->sites, arch, memory, natives, names);
}

void walker_set_jvm(struct walker *walker, struct jvm *jvm)
{
    walker->sites.draft.jvm = jvm;
}

void walker_free(struct walker *walker)
{
    sites_free(&walker->sites);
    allocation_sites_free(&walker->allocation_sites);
    vector_free(&walker->places);
}

static void read_anchor(struct walk *walk, const struct region *region, uint64_t address)
{
    const struct layout *layout = &walk->jvm->vm.layout;
    struct anchor *anchor = &walk->anchor;

    if (!region_read(region, address + layout->anchor_sp.offset, &anchor->sp) ||
        !region_read(region, address + layout->anchor_fp.offset, &anchor->fp) ||
        !region_read(region, address + layout->anchor_pc.offset, &anchor->pc) || anchor->sp < walk->floor ||
        anchor->sp >= walk->snapshot->stack_top)
        anchor->sp = 0;
    else if (!anchor->pc) /* the call that left Java has pushed it */
        region_read(&walk->snapshot->stack, anchor->sp - 8, &anchor->pc);
}

/* Whether these registers can be those of a Java method's caller. */
static bool is_java_caller(struct walk *walk, const struct registers *registers, const struct site *site)
{
    uint64_t sp = registers->value[walk->arch->sp], wrapper;
    uint64_t fp = registers_has(registers, walk->arch->fp) ? registers->value[walk->arch->fp] : 0;

    if (!site || !site->is_java_return)
        return false;
    if (site->kind == SITE_INTERPRETED)
        return sender_is_adjacent(&walk->jvm->slots, &walk->memory, fp, sp);
    if (site->kind == SITE_CALL_STUB)
        return sender_check_entry_frame(walk->arch, &walk->memory, fp, walk->floor, walk->snapshot->stack_top,
                                        &wrapper);
    return sp % STACK_ALIGNMENT == 0 && sp >= walk->floor;
}

static bool apply(struct walk *walk, const struct rule *rule, struct registers *sender)
{
    rule_apply(rule, &walk->registers, &walk->memory, sender);
    sender->value[REGISTER_PC] &= walk->arch->return_address_mask;
    return registers_has(sender, REGISTER_PC) && registers_has(sender, walk->arch->sp);
}

static enum outcome pick_rule(struct walk *walk, const struct site *site)
{
    const struct site_details *details = site->details;
    struct registers sender = {0};

    for (size_t i = 0; i < details->rule_count; i++) {
        if (apply(walk, details->rules[i], &sender) &&
            code_cache_holds(&walk->jvm->code, sender.value[REGISTER_PC]) &&
            is_java_caller(walk, &sender, sites_find(walk->sites, sender.value[REGISTER_PC], false, 0))) {
            walk->registers = sender;
            walk->callee = CALLEE_JAVA;
            return WALK_WHOLE;
        }
    }
    /* The jump may also go to the middle of a method, such as to a catch block. Then the walk goes on as if
     * the thread had already jumped. */
    if (!details->knows_target || !apply(walk, details->rules[0], &sender) ||
        !code_cache_holds(&walk->jvm->code, sender.value[REGISTER_PC]))
        return WALK_BAD_SENDER;
    walk->registers = sender;
    walk->callee = CALLEE_NONE;
    return WALK_WHOLE;
}

static enum outcome step_by_rule(struct walk *walk, const struct site *site)
{
    if (!site->details->rule_count)
        return WALK_NO_RULE;
    if (site->is_guess && walk->jvm)
        return pick_rule(walk, site);
    walk->callee = !site->blob ? CALLEE_NATIVE : blob_is_method(site->blob) ? CALLEE_JAVA : CALLEE_STUB;
    return apply(walk, site->details->rules[0], &walk->registers) ? WALK_WHOLE : WALK_BAD_SENDER;
}

static enum outcome step_fixed_frame(struct walk *walk, uint64_t sp, uint32_t frame_size, enum callee kind)
{
    if (sp < walk->floor || !frame_size ||
        !sender_at(walk->arch, &walk->memory, sp + frame_size, &walk->registers))
        return WALK_BAD_SENDER;
    walk->callee = kind;
    walk->floor = sp + frame_size;
    return WALK_WHOLE;
}

/* A stub that has called the VM has told it where its frame is. That holds even where the code ahead would
 * mislead: the way out may lead through a frame that the VM has yet to pop or build. */
static enum outcome step_from_anchor(struct walk *walk, const struct blob *blob)
{
    uint64_t sp = walk->anchor.sp;

    walk->anchor.sp = 0;
    return step_fixed_frame(walk, sp, blob->frame_size, blob_is_method(blob) ? CALLEE_JAVA : CALLEE_STUB);
}

static enum outcome step_call_stub(struct walk *walk, const struct site *site)
{
    uint64_t wrapper;

    if (!sender_check_entry_frame(walk->arch, &walk->memory, walk_register(walk, walk->arch->fp), walk->floor,
                                  walk->snapshot->stack_top, &wrapper))
        return WALK_BAD_ENTRY_FRAME;
    walk_add_frames(walk, site->frames, site->frame_count);
    read_anchor(walk, &walk->snapshot->stack, wrapper + walk->jvm->vm.layout.wrapper_anchor.offset);
    return step_by_rule(walk, site);
}

static enum outcome step_signal_return(struct walk *walk, const struct site *site)
{
    walk->callee = CALLEE_NONE;
    return apply(walk, site->details->rules[0], &walk->registers) ? WALK_WHOLE : WALK_BAD_SENDER;
}

/* Whether the site is in the stub or native wrapper whose frame the anchor describes. */
static bool is_anchored(const struct walk *walk, const struct site *site)
{
    return walk->anchor.sp && site->kind == SITE_BY_RULE && site->blob && site->blob->kind != BLOB_NMETHOD &&
           site->blob->frame_size && blob_holds(site->blob, walk->anchor.pc - 1) &&
           walk->anchor.sp >= walk->floor;
}

static void note_place(struct walk *walk, const struct site *compiled, uint64_t fp)
{
    struct frame_place place = {
        .frame = walk->frames->count, .scope = NO_SCOPE, .sp = walk_sp(walk), .fp = fp};

    if (!walk->walker->notes_places)
        return;
    if (compiled && compiled->blob) {
        place.nmethod = compiled->blob;
        place.scope =
            scopes_at(&place.nmethod->scopes, (uint32_t)(site_pc(compiled) - place.nmethod->code_start));
    }
    vector_push(&walk->walker->places, place);
}

/* The site that names the frames of a compiled method. A pc that has no record of its own, and is
 * initialising an object, takes those of the allocation. */
static const struct site *naming_site(struct walk *walk, const struct site *site)
{
    if (!walk->snapshot->is_in_new_object || site->is_java_return || !site->blob ||
        site->blob->kind != BLOB_NMETHOD)
        return site;
    uint64_t slow_call =
        allocation_sites_find(&walk->walker->allocation_sites, &walk->jvm->vm, site->blob, site_pc(site));
    const struct site *allocation = slow_call ? sites_find(walk->sites, slow_call, false, 0) : NULL;
    return allocation ? allocation : site;
}

/* Whether the site is in a deoptimization blob, and the snapshot has a vframeArray that is still unused. */
static inline bool is_deoptimizing(const struct walk *walk, const struct site *site)
{
    return walk->snapshot->vframe_array.size && !walk->has_used_vframe_array && site->blob &&
           site->blob->kind == BLOB_DEOPTIMIZATION;
}

static enum outcome step(struct walk *walk, const struct site *site)
{
    uint64_t fp;

    if (site->kind == SITE_DEOPT_HANDLER && !(site = walk_original_site(walk, &walk->memory, site)))
        return WALK_DEOPTIMIZING;

    switch ((enum site_kind)site->kind) {
    case SITE_INTERPRETED:
        if (!expression_evaluate(&site->details->value, &walk->registers, &walk->memory, &fp))
            return WALK_BAD_INTERPRETED_FRAME;
        note_place(walk, NULL, fp);
        return walk_step_interpreted(walk, &walk->memory, fp, false);
    case SITE_INTERPRETER_ENTRY:
        return walk_step_interpreter_entry(walk, site);
    case SITE_CALL_STUB:
        return step_call_stub(walk, site);
    case SITE_CONTINUATION_ENTRY:
        if (walk->callee == CALLEE_JAVA)
            return walk_return_to_continuation_entry(walk);
        break;
    case SITE_CONTINUATION_STUB:
        if (walk->callee == CALLEE_JAVA || walk->callee == CALLEE_STUB)
            return walk_step_frozen_frames(walk);
        /* The frames that are being thawed do not run yet: this is the carrier's work. */
        walk_add_frames(walk, site->frames, site->frame_count);
        return walk_step_continuation_entry(walk);
    default:
        break;
    }

    if (site->kind == SITE_FIXED_FRAME && site->is_java_return)
        note_place(walk, site, walk_register(walk, walk->arch->fp));
    const struct site *named = naming_site(walk, site);
    walk_add_frames(walk, named->frames, named->frame_count);
    walk->has_coarse_leaf |= named->is_coarse;
    if (is_deoptimizing(walk, site))
        return walk_step_deoptimized_frame(walk);
    if (is_anchored(walk, site))
        return step_from_anchor(walk, site->blob);
    if (site->kind == SITE_FIXED_FRAME)
        return step_fixed_frame(walk, walk_sp(walk), site->frame_size, CALLEE_JAVA);
    return site->kind == SITE_SIGNAL_RETURN ? step_signal_return(walk, site) : step_by_rule(walk, site);
}

static inline bool has_passed_anchor(const struct walk *walk)
{
    return walk->anchor.sp < walk->floor || walk->anchor.sp < walk_sp(walk);
}

/* Steps until a thread's first frame, or a fault. */
static enum outcome walk_on(struct walk *walk)
{
    for (unsigned steps = 0, in_place = 0; steps < MAX_STEPS && walk->frames->count < MAX_FRAMES; steps++) {
        if (walk_is_in_trampoline(walk) && !walk_leave_trampoline(walk))
            return WALK_RETURN_PROBED;
        const struct site *site =
            sites_find(walk->sites, walk_pc(walk), walk->callee == CALLEE_NONE, walk->snapshot->time);
        uint64_t floor = walk->floor;

        if (!site)
            return WALK_UNKNOWN_CODE;
        if (site->kind == SITE_JAOTC) {
            walk_add_frames(walk, site->frames, site->frame_count);
            return WALK_JAOTC;
        }
        if (walk->callee == CALLEE_JAVA && !site->is_java_return)
            return WALK_BAD_SENDER;
        if (!site->blob && site->details->known_since > walk->snapshot->time)
            return WALK_STALE;
        if (!site->blob && walk_add_root(walk, site))
            return walk->anchor.sp ? WALK_BAD_SENDER : WALK_WHOLE;

        walk->memory.ran_off_stack = false;
        enum outcome outcome = step(walk, site);
        if (outcome != WALK_WHOLE)
            return outcome;
        /* After generated code sp says little: an interpreted sender is found through fp. */
        if (!site->blob && walk_sp(walk) > floor)
            walk->floor = walk_sp(walk);
        else if (!site->blob && walk_sp(walk) < floor)
            return WALK_BAD_SENDER;
        in_place = walk->floor > floor ? 0 : in_place + 1;
        if (in_place > MAX_STEPS_IN_PLACE)
            return WALK_BAD_SENDER;
        if (site->blob && has_passed_anchor(walk))
            walk->anchor.sp = 0;
    }
    return WALK_BAD_SENDER;
}

static void add_marker(struct walk *walk, const char *name)
{
    frame_id marker = names_plain_frame(walk->names, FRAME_MARKER, name);
    walk_add_frames(walk, &marker, 1);
}

/* If native code cannot be unwound, the walk goes on from the anchor, so the Java frames under it are
 * kept. */
static enum outcome walk_around_faults(struct walk *walk)
{
    enum outcome first = walk_on(walk);

    for (enum outcome last = first; last != WALK_WHOLE && walk->anchor.sp;) {
        struct anchor anchor = walk->anchor;
        add_marker(walk, "[missing frames]");
        sender_set(walk->arch, &walk->registers, anchor.pc, anchor.sp, anchor.fp);
        walk->callee = CALLEE_NATIVE;
        walk->floor = anchor.sp;
        last = walk_on(walk);
        if (walk->anchor.sp <= anchor.sp)
            break;
    }
    return first;
}

static enum outcome refine_outcome(struct walk *walk, enum outcome outcome)
{
    const struct snapshot *snapshot = walk->snapshot;

    if (walk->memory.ran_off_stack && snapshot->stack.start + snapshot->stack.size < snapshot->stack_top)
        return WALK_TRUNCATED;
    return walk->sites->draft.memory->is_gone ? WALK_TARGET_GONE : outcome;
}

struct walk_result walker_walk(struct walker *walker, const struct snapshot *snapshot, frame_list *frames)
{
    const struct site_draft *draft = &walker->sites.draft;
    struct walk walk = {
        .arch = draft->arch,
        .snapshot = snapshot,
        .walker = walker,
        .sites = &walker->sites,
        .names = draft->names,
        .jvm = draft->jvm,
        .memory = {.stack = snapshot->stack, .thread = snapshot->thread},
        .registers = snapshot->registers,
        .floor = snapshot->registers.value[draft->arch->sp],
        .frames = frames,
        .proved_frames = frames->count,
    };

    walker->places.count = 0;
    sites_free_stale(&walker->sites);
    sites_prefetch(&walker->sites, &snapshot->stack);
    if (walk.jvm) {
        epochs_begin_sample(&walk.jvm->epochs, snapshot);
        read_anchor(&walk, &snapshot->thread,
                    snapshot->jvm_thread + walk.jvm->vm.layout.thread_anchor.offset);
        if (walk.jvm->continuations.thread_entry)
            walk.continuation_entry = snapshot_thread_word(snapshot, walk.jvm->continuations.thread_entry);
    }
    walk_leave_breakpoint(&walk);
    enum outcome outcome = walk_around_faults(&walk);
    if (snapshot->lacks_pieces)
        outcome = WALK_INCOMPLETE;
    else if (outcome != WALK_WHOLE)
        outcome = refine_outcome(&walk, outcome);

    bool is_proved = !walk.jvm || epochs_prove_sample(&walk.jvm->epochs);
    if (!is_proved) {
        outcome = WALK_STALE;
        frames->count = walk.proved_frames < frames->count ? walk.proved_frames : frames->count;
    }
    sites_end_sample(&walker->sites, is_proved);

    if (outcome != WALK_WHOLE) {
        char root[64];
        snprintf(root, sizeof(root), outcome == WALK_TRUNCATED ? "[%s]" : "[broken: %s]",
                 outcome_name(outcome));
        add_marker(&walk, root);
    }
    return (struct walk_result){outcome, walk.has_coarse_leaf};
}
