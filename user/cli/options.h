/* The command line of `hotwalk record`. */
#pragma once

#include "output/writers.h"
#include "select/selection.h"

enum { EXIT_USAGE = 2 };

struct record_options {
    enum event event;
    struct selection selection;
    uint64_t duration; /* 0: no limit */
    uint64_t interval;
    VECTOR(const char *) paths;
    writer *format; /* NULL: by each path's extension */
    const char *stats_path, *btf_path;
    struct view_options view;
    bool is_precise;
    VECTOR(const char *) targets;
    char **command; /* what followed "--", or NULL */
};

/* Exits on wrong usage and after --help. */
void options_parse(int argc, char **argv, struct record_options *options);
void options_free(struct record_options *options);
/* "30", "1.5s" or "200us" in nanoseconds, with `bare_unit` for a plain number; 0 if it is no such thing. */
uint64_t options_parse_time(const char *text, uint64_t bare_unit);
