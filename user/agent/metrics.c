#include "agent/metrics.h"

#include "base/clock.h"
#include "base/text.h"

void metrics_print(const struct metrics *metrics, struct evbuffer *out)
{
    const struct quality *quality = &metrics->facts.quality;
    struct sample_counts total = quality_total(quality);
    const struct {
        const char *name, *help;
        double value;
    } rows[] = {
        {"jvms", "JVMs that are being profiled", (double)metrics->jvms},
        {"known_frames", "Frames whose names are held in memory", (double)metrics->known_frames},
        {"samples_total", "Samples taken", (double)total.samples},
        {"broken_samples_total", "Samples whose stack is not whole", (double)(total.samples - total.whole)},
        {"inferred_leaf_samples_total", "Samples whose inlined leaf is inferred",
         (double)total.inferred_leaves},
        {"approximate_samples_total", "Samples taken by a less exact method than the usual one",
         (double)total.approximate},
        {"lost_samples_total", "Samples that found the ring full", (double)quality->lost},
        {"shed_samples_total", "Samples passed over to keep up, and made up for by weights",
         (double)quality->shed},
        {"skipped_profiles_total", "Periods dropped because writing had stalled",
         (double)metrics->skipped_profiles},
        {"files_total", "Files written", (double)metrics->files},
        {"failed_files_total", "Files that could not be written", (double)metrics->failed_files},
        {"pushes_total", "Requests that the receiver accepted", (double)metrics->pushes},
        {"failed_push_attempts_total", "Attempts that failed", (double)metrics->failed_attempts},
        {"dropped_pushes_total", "Requests given up", (double)metrics->dropped_pushes},
        {"dropped_samples_total", "Samples in the requests that were given up",
         (double)metrics->dropped_samples},
        {"queued_bytes", "Bytes waiting to be pushed", (double)metrics->queued_bytes},
        {"cpu_seconds_total", "CPU time of hotwalk's process",
         (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / SECOND},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        evbuffer_add_printf(out, "# HELP hotwalk_%s %s.\n# TYPE hotwalk_%s %s\nhotwalk_%s %.15g\n",
                            rows[i].name, rows[i].help, rows[i].name,
                            text_ends_with(rows[i].name, "_total") ? "counter" : "gauge", rows[i].name,
                            rows[i].value);
}
