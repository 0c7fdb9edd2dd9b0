/* Several commands take the same options for sampling, for stacks and for files. Each group has one parser
 * here, which a command adds to its own as a child. The parsers exit on wrong usage. */
#pragma once

#include <argp.h>

#include "base/log.h"
#include "output/writers.h"
#include "record/recording.h"

enum { EXIT_USAGE = 2 };

#define refuse(...) (log_line(__VA_ARGS__), exit(EXIT_USAGE))

typedef VECTOR(const char *) word_list;

struct sampling_options {
    struct recording_options recording;
    uint64_t duration; /* 0: no limit */
    word_list intervals;
    const char *timer_text; /* the one of those that the timer got, or NULL */
    word_list targets;
    char **command; /* what followed "--", or NULL */
    const char *cgroup;
    bool has_all_jvms;
};

struct file_options {
    word_list paths;
    const struct format *format; /* NULL: by each path's extension */
};

/* Children for argp, whose inputs are a sampling_options, a view_options and a file_options. */
extern const struct argp sampling_parser, view_parser, file_parser;

/* Parses the arguments before "--", and takes the rest as the command. */
void options_parse_with_command(const struct argp *parser, int argc, char **argv, void *input,
                                struct sampling_options *sampling);
bool options_have_target(const struct sampling_options *options);
/* Whether the targets may be several JVMs from the start. */
bool options_are_for_several(const struct sampling_options *options);
/* Whether they are only the JVMs that a command starts. */
bool options_are_only_for_command(const struct sampling_options *options);
const struct format *options_parse_format(const char *name);
const struct format *options_format_of(const struct file_options *options, const char *path);

/* Each gives 0 if the text is no such thing. */

/* "30", "1.5s" or "200us" in nanoseconds, with `bare_unit` for a plain number. */
uint64_t options_parse_time(const char *text, uint64_t bare_unit);
/* "4096", "512k" or "1.5MB" in bytes. */
uint64_t options_parse_size(const char *text);
uint64_t options_parse_count(const char *text);

void options_free_sampling(struct sampling_options *options);
void options_free_view(struct view_options *options);
