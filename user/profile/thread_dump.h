/* A thread dump is every thread of a JVM at about one moment, with the locks that it holds and waits for.
 * These structures hold one between dump/, which takes it, and the writers of its text and its JSON. */
#pragma once

#include "profile/profile.h"

/* The values of java.lang.Thread's status field, which are sets of JVMTI's bits. */
enum java_status {
    STATUS_UNKNOWN = -1,
    STATUS_NEW = 0,
    STATUS_TERMINATED = 2,
    STATUS_RUNNABLE = 5,
    STATUS_SLEEPING = 225,
    STATUS_WAITING = 401,
    STATUS_WAITING_TIMED = 417,
    STATUS_PARKED = 657,
    STATUS_PARKED_TIMED = 673,
    STATUS_BLOCKED = 1025,
};

struct lock {
    uint64_t object; /* 0: none */
    string_id class_name;
};

struct held_lock {
    struct lock lock;
    size_t frame; /* an index into the thread's frames */
};

enum wait_kind { WAITS_FOR_NOTHING, WAITS_TO_LOCK, WAITS_ON, WAITS_PARKED };

struct dumped_thread {
    string_id name;
    uint32_t tid, inner_tid;
    uint64_t address; /* of the JVM's own structure; 0 if it is not known */
    struct thread_state state;
    bool is_left_out; /* of the list of threads, at the user's wish */

    /* Only for Java threads */
    bool is_java, is_daemon;
    uint64_t java_id;
    int priority;
    uint64_t stack_page; /* of the last Java frame, which jstack shows */
    enum java_status status;
    frame_list frames; /* Java frames and markers, leaf first */
    VECTOR(struct held_lock) monitors;
    VECTOR(struct lock) synchronizers; /* the java.util.concurrent locks that it holds and others wait for */

    enum wait_kind wait;
    bool is_in_wait; /* Object.wait, whether notified or not */
    struct lock awaited;
    uint64_t monitor;             /* the JVM's, for the awaited object */
    struct dumped_thread *holder; /* of the awaited lock */
};

typedef VECTOR(const struct dumped_thread *) deadlock;

struct thread_dump {
    const struct names *names;
    uint64_t taken_at; /* nanoseconds since 1970 */
    int pid, jdk;
    string_id release;
    VECTOR(struct dumped_thread) threads;
    VECTOR(deadlock) deadlocks;
    size_t missing_threads; /* that were neither found asleep nor sampled in time */
};

/* Follows the holders, and notes each cycle once. */
void thread_dump_find_deadlocks(struct thread_dump *dump);
void thread_dump_free(struct thread_dump *dump);
