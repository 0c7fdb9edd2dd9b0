/* The summary's heading and its first sentences are also shown by `top`, and the whole of it by the page. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

/* Each returns one line about an event's summary, or about the pauses, for the caller to free. It is empty if
 * there is nothing to say. */
char *summary_describe_parts(const json_t *event);
char *summary_describe_pauses(const struct pause_totals *pauses);
