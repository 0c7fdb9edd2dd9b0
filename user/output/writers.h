/* The commands choose a format by its name or a file's extension, and need to know what it will want of a
 * recording. This lists the formats with their writers. A writer leaves errors in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "wire/wire.h"

typedef void writer(FILE *stream, struct view *view);

writer write_collapsed, write_summary, write_page, write_pprof, write_jfr, write_otlp, write_changes,
    write_stats, write_summary_json, write_changes_json, write_traces, write_tree;

struct format {
    writer *write;
    const char *names[3], *extensions[3];
    bool has_threads, has_times; /* whatever the options say */
    bool is_binary;
    bool is_chunked; /* one file may hold a profile for each period */
};

#define FORMAT_NAMES "html, collapsed, pprof, jfr, otlp, text, json, tree or traces"
#define FORMAT_EXTENSIONS ".html, .collapsed, .pb.gz, .jfr, .otlp, .json or .txt"

/* These two return NULL if there is no such format. */
const struct format *format_by_name(const char *name);
const struct format *format_by_path(const char *path);

#define LABEL_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct service_label {
    const char *name, *value;
};

/* What a receiver is told that profiles are of. */
struct service {
    const char *name; /* NULL: each process is named after its main class */
    VECTOR(struct service_label) labels;
};

static inline const char *service_name(const struct service *service, const char *main_name)
{
    return service->name ? service->name : *main_name ? main_name : "java";
}

/* Not compressed. */
byte_list encode_pprof(struct view *view);
byte_list encode_otlp(struct view *view, const struct service *service);

/* Each gives printable text for the caller to free. */

/* "CPU profile of Server, pid 7". With NULL it is for all events. */
char *describe_profile(const struct profile *profile, const struct event_spec *event);
/* "30.0 s, every 10 ms" */
char *describe_timing(const struct profile_facts *facts, const struct event_spec *event);
