/* The libraries of a live process. Each is opened when a pc first falls in it. */
#pragma once

#include "native/natives.h"
#include "target/process.h"

struct libraries;

struct libraries *libraries_new(const struct arch *arch, struct process *process);
void libraries_free(struct libraries *libraries);
struct natives *libraries_natives(struct libraries *libraries);
/* Looks again for libjvm.so if it was not there before. */
bool libraries_have_jvm(struct libraries *libraries);
/* Forgets the libraries that have been unloaded. Call it before walking a batch. */
void libraries_recheck(struct libraries *libraries);
