/* The walker must know which library holds a native pc, while the target goes on loading and unloading
 * libraries. This module implements struct natives for a live process from its list of mappings, and opens
 * each library when a pc first falls in it. An unknown pc makes it read the mappings again, under a rate
 * limit. It notices an unloaded library by a change in the library's first bytes. */
#pragma once

#include "native/elf_cache.h"

struct libraries;

struct libraries *libraries_new(const struct arch *arch, struct process *process,
                                struct elf_cache *elf_cache);
void libraries_free(struct libraries *libraries);
struct natives *libraries_natives(struct libraries *libraries);
/* Looks again for libjvm.so if it was not there before. */
bool libraries_have_jvm(struct libraries *libraries);
/* NULL if it is not loaded or cannot be read. */
struct library *libraries_open_jvm(struct libraries *libraries);
/* `name` is a path, a file's name, or that name up to a dot or a dash. Returns 0; -ENOENT if no such library
 * is loaded; -EACCES if its file cannot be opened; or -ESRCH if it has no such function. */
int libraries_find_function(struct libraries *libraries, const char *name, const char *pattern,
                            struct code_place *place);
/* The file name of another library that exports the function too, and that the dynamic linker searches before
 * the named one; or NULL. It lasts until the next call of any function here. */
const char *libraries_find_interposer(struct libraries *libraries, const char *name, const char *pattern);
/* Forgets the libraries that have been unloaded. Call it before walking a batch. */
void libraries_recheck(struct libraries *libraries);
