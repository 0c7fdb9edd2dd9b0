/* This module turns mangled C++ and Rust symbols into the names that people write, with libiberty's
 * demanglers. The symbols are untrusted, and a few hundred hostile bytes can make a demangler run or print
 * without end. So the output is limited, the C++ demangler runs under a CPU timer, and Rust symbols that
 * could spin are refused. */
#pragma once

/* Returns the name without its parameters for the caller to free, or NULL if it is not mangled or costs too
 * much. */
char *demangle(const char *symbol);
