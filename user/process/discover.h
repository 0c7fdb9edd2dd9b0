/* hotwalk must find running JVMs and tell what they run. The perf data files that jps uses will not do,
 * because not every JVM writes one. So this module looks through /proc for processes that map libjvm.so, and
 * takes the main class or jar from their command lines. */
#pragma once

#include "base/vector.h"
#include "process/process.h"

typedef VECTOR(pid_t) pid_list;

/* Whether the process is a JVM. A JVM's forked child that has not called exec yet does not count. */
bool discover_is_own_jvm(pid_t pid);
/* The main class, jar, module or source file on the command line of java or jsvc, or NULL. */
const char *discover_main_argument(const char *program, char *const *arguments);
/* The same for a running process, for the caller to free. */
char *discover_read_main(const struct process *process);
/* Whether `wanted` is that argument in full, or without its package, module or directory. */
bool discover_name_matches(const char *main_argument, const char *wanted);
void discover_threads(pid_t pid, pid_list *tids);
/* The first of its early threads that has this name in the kernel; 0 if none has. */
pid_t discover_thread_named(pid_t pid, const char *name);
bool discover_has_thread(pid_t pid, pid_t tid);
void discover_processes(pid_list *pids);
bool discover_descends_from(pid_t pid, pid_t ancestor);
