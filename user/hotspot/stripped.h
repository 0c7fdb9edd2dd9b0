/* `alloc` and `safepoint` need four functions and a variable that libjvm.so does not export, and some
 * distributors strip the symbols of those. This module finds them by the messages that they print and the
 * calls that they make, which have been the same since JDK 8. Only a single match counts, so a build that
 * differs is refused. */
#pragma once

#include "native/library.h"

/* Afterwards the library's lookups find what could be recovered. Takes about 0.1 s the first time for a
 * stripped library, and nothing otherwise. */
void stripped_recover_symbols(struct library *libjvm);
