/* The weights for leaves are fitted to examples: the evidence at a pc, with the candidate that the JVM's full
 * records name. Both functions take two copies of one nmethod, the second with its records hidden. */
#pragma once

#include "hotspot/leaf_evidence.h"

/* Whether the full records are themselves likely to be wrong at this pc. See docs/inlining.md. */
bool has_leftover_scope(struct methods *methods, const struct blob *full, const struct blob *hidden,
                        uint64_t pc);
/* Prints it as one more member of a JSON object, unless there is nothing to choose. */
void print_example(struct methods *methods, const struct blob *full, struct blob *hidden, uint64_t pc);
