/* A stripped library no longer says where its functions and variables are. Its code still shows which
 * function calls which, and which uses a given message, and that is often enough to tell them apart. This
 * module indexes those references for one library. A function is known by its start, which comes from the
 * unwind table, so a probe there can never split an instruction. All addresses are those in the file. */
#pragma once

#include "native/library.h"

struct references;
typedef VECTOR(uint64_t) address_list;

/* Decodes all of the code. Returns NULL if the file cannot be read, or is far larger than any JVM. */
struct references *references_open(const struct library *library);
void references_close(struct references *references);

/* Each of these appends to the list what it does not hold yet, up to REFERENCES_MAX_FOUND in all. */
enum { REFERENCES_MAX_FOUND = 4096 };

/* The functions that use this string, of which the terminator must match too. */
void references_find_users(const struct references *references, const char *text, address_list *found);
/* The functions that call this one, or jump to its start. */
void references_find_callers(const struct references *references, uint64_t function, address_list *found);
/* The reverse, in the order of the code. */
void references_find_callees(const struct references *references, uint64_t function, address_list *found);
/* The functions whose addresses this one takes. */
void references_find_callbacks(const struct references *references, uint64_t function, address_list *found);
/* The variables that the code names just before it uses this string, with no call or other address between.
 */
void references_find_conditions(const struct references *references, const char *text, address_list *found);

bool address_list_has(const address_list *list, uint64_t address);
