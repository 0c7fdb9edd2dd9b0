/* One ELF file's symbols and unwind table. Addresses are those in the file. */
#pragma once

#include "native/natives.h"
#include "target/mappings.h"

struct library;

/* Returns NULL if the mapping is no ELF image for `arch`. */
struct library *library_open(const struct arch *arch, struct process *process, const struct mapping *mapping);
void library_close(struct library *library);
/* What the mapping adds to the file's addresses. */
bool library_find_bias(const struct library *library, const struct mapping *mapping, uint64_t *bias);
void library_describe(struct library *library, uint64_t address, struct native_code *code);
/* Returns 0 if there is no such variable. */
uint64_t library_find_variable(const struct library *library, const char *name);
