/* Naming and unwinding a native frame takes the symbols and the unwind table of its ELF file. A library loads
 * those for one file through libdwfl, with limits on memory because the file is untrusted. All addresses are
 * those in the file, without a load bias, so targets can share a library. */
#pragma once

#include <elf.h>

#include "native/natives.h"
#include "process/mappings.h"

struct library;
typedef VECTOR(Elf64_Phdr) segment_list;

/* Takes the descriptor of the mapped file; with -1 the image is read from memory. Returns NULL if it is no
 * ELF image for `arch`. */
struct library *library_open(const struct arch *arch, struct process *process, const struct mapping *mapping,
                             int fd);
bool library_has_sought_debug_info(const struct library *library);
void library_close(struct library *library);
/* What the mapping adds to the file's addresses. */
bool library_find_bias(const struct library *library, const struct mapping *mapping, uint64_t *bias);
void library_describe(struct library *library, uint64_t address, struct native_code *code);
/* Returns 0 if there is no such variable. */
uint64_t library_find_variable(const struct library *library, const char *name);

/* The start of the last function with an unwind entry that begins at or before the address; 0 if none does.
 */
uint64_t library_function_around(const struct library *library, uint64_t address);

const struct arch *library_arch(const struct library *library);
/* Those that get loaded. */
const segment_list *library_segments(const struct library *library);
/* Fails for a library that was read from memory. */
bool library_read_file(const struct library *library, uint64_t offset, void *bytes, size_t size);
/* Notes where something lies that a stripped library has no symbol for, or 0 if it has been sought in vain.
 * Lookups by this very name or pattern, which must last, then find it. Frames do not take the name. */
void library_add_recovered(struct library *library, const char *name, uint64_t address);
bool library_has_recovered(const struct library *library);

/* Where a probe goes. The descriptor stays the library's. */
struct code_place {
    int fd;
    bool is_exported; /* so another library's function of that name can take its place */
    uint64_t offset, address;
};

/* The pattern is a glob for the symbol, or a C++ name without its parameters. */
bool library_find_function(const struct library *library, const char *pattern, struct code_place *place);
