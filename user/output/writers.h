/* The output formats. A writer leaves errors in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "output/view.h"

typedef void writer(FILE *stream, const struct view *view);

writer write_collapsed, write_summary, write_flame_graph, write_stats;

/* These two return NULL if there is no such format. */
writer *writer_by_name(const char *name);
writer *writer_by_path(const char *path);

/* "CPU profile of Server, pid 7", as printable text for the caller to free. */
char *describe_profile(const struct profile *profile);
/* "30.0 s, every 10 ms", likewise. */
char *describe_timing(const struct profile_facts *facts);
/* "1000 samples, 998 whole, 2 broken (...), 0 lost", for the caller to free. */
char *describe_quality(const struct profile_facts *facts);
