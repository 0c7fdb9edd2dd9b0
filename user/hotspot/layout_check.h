/* A JDK that is newer than hotwalk may have every field that is looked up, and yet have changed what one
 * means, or something that no table announces. Its stacks would then be wrong. So such a JVM is tried on its
 * own threads and code first: each reader must give answers that agree with facts from elsewhere in the JVM.
 */
#pragma once

#include "hotspot/jvm.h"

/* Passes a JDK that hotwalk knows. If a newer one fails, `problem` names the field at fault. One that is
 * still starting fails too, and can be checked again later. */
bool layout_check(struct jvm *jvm, char problem[LAYOUT_PROBLEM_SIZE]);
