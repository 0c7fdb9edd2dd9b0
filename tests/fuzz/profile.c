/* Reads the input as a pprof or collapsed file, and writes what it held in every format. */
#include "input/input.h"
#include "output/writers.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_JFR_SAMPLES = 10000 };

static void write_all(struct profile *profile)
{
    static const struct view_options options = {{true, true, true}, true, true, true, .basis = BASIS_SHARES};
    static writer *const writers[] = {write_collapsed, write_summary, write_page,         write_pprof,
                                      write_otlp,      write_changes, write_summary_json, write_traces,
                                      write_tree,      write_jfr};
    FILE *stream = fopen("/dev/null", "we");
    uint64_t samples = 0;
    struct view view;

    vector_for_each (value, &profile->values)
        samples += value->samples;
    view_open(&view, profile, &options);
    for (size_t i = 0; i < ARRAY_LENGTH(writers) - (samples > MOST_JFR_SAMPLES); i++)
        writers[i](stream, &view);
    view_close(&view);
    fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile = {.keeps_moments = true};
    struct input input;

    if (input_unpack(&input, "input", data, size) == 0 && input_read(&input, &profile) == 0)
        write_all(&profile);
    input_free(&input);
    profile_free(&profile);
    return 0;
}
