/* People know a JVM by its main class, and both choose it and read about it by that name. The java command
 * tells the JVM what it runs, but a native launcher need not. So the name is sought in three places: what the
 * JVM was told, a command line whose form is known, and the classes that have been loaded. */
#pragma once

#include "hotspot/jvm.h"
#include "process/process.h"

/* The main class, module or jar, without its directory, for the caller to free; NULL if it is not known, or
 * not yet. */
char *main_class_of(const struct jvm *jvm, const struct process *process);
/* The same for any process, with the directory if the command line has one; a launcher's own name if it is a
 * JVM without a known class; NULL if it is no JVM. */
char *main_class_find(pid_t pid);
