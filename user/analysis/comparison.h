/* When one method gets slower, all of its callers grow with it, and every other method's share shrinks. So a
 * comparison looks at each method's time with its callees, and seeks the application's methods where the
 * growth begins: those whose growth did not merely come up from a callee. Sampling is a matter of chance, so
 * each change has its noise. The result is the JSON that docs/summary.md describes. */
#pragma once

#include "analysis/view.h"

/* The view's two events are the old and the new side, and its options have a basis. */
json_t *comparison_of(struct view *view);
const char *basis_name(enum basis basis);
