/* A target is a process that is being profiled. It may not be a JVM yet, its JVM may still be starting, and
 * an exec may turn it into another program. The target follows those steps, and owns all that depends on the
 * present program: its libraries, its JVM, the walker, and the offsets that BPF must be told. */
#pragma once

#include "capture/programs.h"
#include "native/libraries.h"
#include "profile/merge.h"
#include "unwind/walker.h"

struct target;

struct target_options {
    struct elf_cache *elf_cache;
    bool follows_locks;
    bool needs_private_symbols; /* of libjvm.so, so they are recovered if it is stripped */
    bool names_threads;
    bool notes_places; /* of Java frames, in the walker */
    bool is_precise;   /* set DebugNonSafepoints for as long as the recording runs */
};

/* Returns NULL, with errno set, if the process cannot be opened. */
struct target *target_open(pid_t pid, struct profile *profile, const struct target_options *options);
void target_close(struct target *target);

pid_t target_pid(const struct target *target);
struct process *target_process(struct target *target);
struct memory *target_memory(struct target *target);
process_id target_label(const struct target *target);
/* Counts the programs that it has run, from 1. The next four are of the present one. */
unsigned target_program_number(const struct target *target);
struct libraries *target_libraries(const struct target *target);
const struct walker *target_walker(const struct target *target);
const struct target_config *target_config(const struct target *target);
/* NULL until it is found. */
struct jvm *target_jvm(const struct target *target);
/* Why its libjvm.so could not be understood; empty if nothing has gone wrong. */
const char *target_problem(const struct target *target);

bool target_has_started_jvm(const struct target *target);
/* Whether it was a target before its JVM had started. */
bool target_was_seen_starting(const struct target *target);
/* Whether it may yet turn out to be a JVM that is only just starting. */
bool target_is_young(const struct target *target, uint64_t now);
/* Whether it is a JVM, or has ended too soon after loading libjvm.so to be read. */
bool target_was_jvm(const struct target *target);
/* Whether its samples should be walked at once, because what they point at may be freed. */
bool target_is_urgent(const struct target *target, uint64_t now);

/* Attaches to the JVM once it is there, and follows its start. Returns whether there is one. */
bool target_find_jvm(struct target *target);
/* Brings what is known up to date for a sample. */
void target_prepare(struct target *target, const struct sample *sample);
/* Tells BPF what has been learnt since the last call, if anything. */
void target_send_config(struct target *target, struct programs *programs);
/* Spares BPF the threads that are parked on objects of this class, which must never be unloaded. */
void target_note_idle_class(struct target *target, uint64_t klass);

/* As walker_walk, within the target's budget. */
struct walk_result target_walk(struct target *target, const struct snapshot *snapshot, frame_list *frames);
/* The JavaThread of a sample in which BPF has not captured it; 0 if it is not known. */
uint64_t target_find_jvm_thread(struct target *target, const struct sample *sample);
/* The sampled thread; 0 unless the options ask for threads' names. */
thread_id target_name_thread(struct target *target, const struct sample *sample);
void target_forget_thread(struct target *target, uint32_t tid);

/* Drops the ids that it holds of a profile that has been emptied, perhaps of its names too. */
void target_carry(struct target *target, struct merger *merger, bool forgets_names);
