/* When `top` is given no target, the user needs to see which JVMs there are. The chooser finds them in /proc
 * and shows them as a menu, or as a plain list if there is no terminal. */
#pragma once

#include <sys/types.h>

/* Lists the JVMs, and on a terminal lets the user choose one. Returns its pid; 0 if none was chosen; or,
 * having said that there are none, -1. */
pid_t chooser_run(void);
