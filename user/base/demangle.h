/* C++ and Rust symbols as people write them. A few hundred bytes of a hostile one can unfold without end. */
#pragma once

/* Returns the name without its parameters for the caller to free, or NULL if it is not mangled or costs too
 * much. */
char *demangle(const char *symbol);
