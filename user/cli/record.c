#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "output/quality_text.h"

enum { KEY_STATS = 256 };
enum { PROGRESS_PERIOD_MS = 500, MOST_MOMENTS = 1 << 19 };
/* Each chunk repeats its stacks and names, so they come less often as the recording goes on. */
enum { FIRST_CHUNK_SECONDS = 1, LONGEST_CHUNK_SECONDS = 16 };

struct recorder {
    struct session session;
    struct file_options files;
    struct view_options view;
    const char *stats_path;

    struct outputs outputs;
    bool is_chunked;
    struct profile earlier; /* the chunks so far, or just their facts if no other output wants them */
    size_t most_moments;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct recorder *recorder = state->input;

    if (key == KEY_STATS)
        recorder->stats_path = argument;
    else if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, (void *[]){&recorder->session.options, &recorder->files, &recorder->view},
               3 * sizeof(void *));
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{"stats", KEY_STATS, "FILE", 0,
                                             "Write the counts of whole, broken and lost samples as JSON", 4},
                                            {0}},
    .parser = parse_option,
    .children = (const struct argp_child[]){{&sampling_parser, 0, "Recording:", 1},
                                            {&file_parser, 0, "Output:", 2},
                                            {&view_parser, 0, "Stacks:", 3},
                                            {0}},
    .args_doc =
        "[record] PID...\n[record] MAIN_CLASS\n[record] --all-jvms\n[record] [--all-jvms] -- COMMAND...",
    .doc = "Profiles a HotSpot JVM from outside: no agent, flag, signal or safepoint.\v"
           "Other commands, each with its own --help:\n"
           "  hotwalk top [TARGET]        shows the hottest methods and threads, live\n"
           "  hotwalk dump PID            prints every thread's stack, even of a stuck JVM\n"
           "  hotwalk report FILE...      merges, filters and converts profiles\n"
           "  hotwalk diff OLD NEW        shows what has changed between two\n"
           "  hotwalk agent               profiles continuously, to files or a server\n"
           "  hotwalk list                shows the events that this machine has\n"
           "  hotwalk doctor [PID]        says what keeps hotwalk from working here\n\n"
           "Examples:\n"
           "  sudo hotwalk -d 30 -f profile.html 4711\n"
           "  sudo hotwalk -e cpu,alloc,lock -f all.jfr com.example.Server\n"
           "  sudo hotwalk -e wall -t -f threads.collapsed --all-jvms\n"
           "  sudo hotwalk -i 1ms -- java -jar app.jar\n"
           "  sudo hotwalk --all-jvms -f build.html -- gradle build",
};

static int open_outputs(struct recorder *recorder)
{
    static const struct format stats = {.write = write_stats};
    struct session *session = &recorder->session;
    pid_t pid = session->pids.count ? session->pids.items[0] : getpid();

    vector_for_each (path, &recorder->files.paths)
        if (outputs_add(&recorder->outputs, *path, options_format_of(&recorder->files, *path), pid))
            return -1;
    if (recorder->stats_path && outputs_add(&recorder->outputs, recorder->stats_path, &stats, pid))
        return -1;

    struct output_needs needs = outputs_needs(&recorder->outputs, OUTPUT_ALL);
    session->options.recording.targets.names_threads =
        needs.has_threads || view_needs_threads(&recorder->view);
    recorder->view.drops_short_waits = session->options.recording.selection.shortest_wait;
    session->profile.keeps_moments = needs.has_times;
    recorder->earlier.keeps_moments = outputs_needs(&recorder->outputs, OUTPUT_WHOLE).has_times;
    recorder->is_chunked = outputs_needs(&recorder->outputs, OUTPUT_CHUNKED).is_wanted;
    return 0;
}

static void write_outputs(struct recorder *recorder, enum output_kind kind, struct profile *profile)
{
    recorder->view.by_label[LABEL_PROCESS] |= options_are_for_several(&recorder->session.options) ||
                                              recording_has_had_several_jvms(recorder->session.recording);
    outputs_write(&recorder->outputs, kind, profile, &recorder->view);
}

static void limit_moments(struct recorder *recorder, struct profile *profile)
{
    if (profile->moments.count < recorder->most_moments)
        return;
    profile_coarsen_moments(profile, MOST_MOMENTS / 2);
    recorder->most_moments =
        2 * profile->moments.count > MOST_MOMENTS ? 2 * profile->moments.count : MOST_MOMENTS;
}

static void write_chunk(struct recorder *recorder)
{
    struct profile *profile = &recorder->session.profile;

    write_outputs(recorder, OUTPUT_CHUNKED, profile);
    recorder->view.chunk++;
    if (outputs_needs(&recorder->outputs, OUTPUT_WHOLE).has_stacks)
        profile_merge(&recorder->earlier, profile);
    else
        profile_merge(&recorder->earlier, &(struct profile){.facts = profile->facts});
    limit_moments(recorder, &recorder->earlier);
}

static void show_progress(const struct recorder *recorder, uint64_t elapsed)
{
    struct sample_counts now = quality_total(&recorder->session.profile.facts.quality),
                         earlier = quality_total(&recorder->earlier.facts.quality);
    uint64_t samples = now.samples + earlier.samples;

    /* A command's own output would be garbled. */
    if (!recorder->session.options.command)
        log_progress("%" PRIu64 " s, %" PRIu64 " samples, %" PRIu64 " broken; Ctrl-C stops", elapsed / SECOND,
                     samples, samples - now.whole - earlier.whole);
}

static void run(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    uint64_t started_at = clock_now(), chunk_length = FIRST_CHUNK_SECONDS * SECOND,
             chunk_end = started_at + chunk_length;

    for (uint64_t now = started_at; now < session->end; now = clock_now()) {
        if (!recorder->is_chunked) {
            limit_moments(recorder, &session->profile);
        } else if (now >= chunk_end || session->profile.moments.count >= MOST_MOMENTS) {
            recording_flush(session->recording);
            write_chunk(recorder);
            recording_rotate(session->recording);
            chunk_length *= chunk_length < LONGEST_CHUNK_SECONDS * SECOND ? 2 : 1;
            chunk_end = now + chunk_length;
        }
        show_progress(recorder, now - started_at);
        uint64_t next = now + PROGRESS_PERIOD_MS * MILLISECOND;
        enum recording_state state =
            recording_run(session->recording, next < session->end ? next : session->end, session->signal_fd);
        session->profile.facts.is_whole_run = session->options.command && state == RECORDING_TARGETS_GONE;
        if (state != RECORDING_RUNS)
            break;
    }
}

static void report_quality(const struct profile *profile, bool has_flags)
{
    const struct quality *quality = &profile->facts.quality;

    if (!pool_last_id(&profile->processes) && !quality_total(quality).samples)
        log_line(
            "no JVM was seen; hotwalk sees only those of its own pid namespace and of the ones inside it");
    if (quality->shed)
        log_line("the rate was lowered to keep up: %" PRIu64
                 " samples were passed over, and the others weighted for them",
                 quality->shed);
    quality_log(&profile->facts, has_flags);
}

static int finish(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    struct profile *whole = recorder->is_chunked ? &recorder->earlier : &session->profile;

    if (recording_finish(session->recording))
        return -1;
    if (recorder->is_chunked)
        write_chunk(recorder);
    outputs_explain_emptiness(&recorder->outputs, whole, &recorder->view);
    report_quality(whole, options_are_only_for_command(&session->options));
    write_outputs(recorder, OUTPUT_WHOLE, whole);
    return recording_require_all_events(session->recording) || recorder->outputs.has_failed ? -1 : 0;
}

int record_main(int argc, char **argv)
{
    struct recorder recorder = {.session = SESSION_INIT, .most_moments = MOST_MOMENTS};
    struct session *session = &recorder.session;

    options_parse_with_command(&parser, argc, argv, &recorder, &session->options);
    bool has_failed = session_find_targets(session) || open_outputs(&recorder) || session_start(session);
    if (!has_failed) {
        run(&recorder);
        bystanders_report(&session->bystanders);
        has_failed = finish(&recorder);
    }
    outputs_close(&recorder.outputs);
    profile_free(&recorder.earlier);
    vector_free(&recorder.files.paths);
    options_free_view(&recorder.view);
    return session_end(session, has_failed);
}
