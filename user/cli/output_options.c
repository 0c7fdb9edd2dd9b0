#include "cli/options.h"

enum { KEY_LINES = 256, KEY_ALL_FRAMES, KEY_TOTAL, KEY_SHOW_STATE, KEY_SHOW_PROCESS, KEY_THREAD, KEY_APP };

static const struct argp_option view_table[] = {
    {"threads", 't', NULL, 0, "Put each thread's name under its stacks", 0},
    {"show-state", KEY_SHOW_STATE, NULL, 0,
     "Put the thread's state under each stack, such as [blocked: park, sleeping]", 0},
    {"show-process", KEY_SHOW_PROCESS, NULL, 0,
     "Put the process under each stack, as is done for several targets", 0},
    {"annotate", 'a', NULL, 0,
     "Mark Java frames: _[0] interpreted, _[1] C1, _[j] compiled, _[i] inlined, " INFERRED_SUFFIX
     "_[i] inlined without a record",
     0},
    {"lines", KEY_LINES, NULL, 0, "End Java frames in :LINE", 0},
    {"all-frames", KEY_ALL_FRAMES, NULL, 0,
     "Keep the native frames under the first Java frame, and the VM's call plumbing", 0},
    {"include", 'I', "GLOB", 0, "Keep only stacks with a matching frame; repeatable", 0},
    {"exclude", 'X', "GLOB", 0, "Drop stacks with a matching frame; repeatable", 0},
    {"thread", KEY_THREAD, "GLOB", 0,
     "Keep only the threads with a matching name, such as 'http-*'; repeatable", 0},
    {"app", KEY_APP, "PACKAGE,...", 0,
     "The application's own packages, for the summary and diff; by default they are worked out", 0},
    {"total", KEY_TOTAL, NULL, 0, "Sum nanoseconds, bytes or events instead of counting samples", 0},
    {0},
};

static error_t parse_view_option(int key, char *argument, struct argp_state *state)
{
    struct view_options *view = state->input;
    const struct {
        int key;
        bool *flag;
    } flags[] = {{'t', &view->by_label[LABEL_THREAD]},
                 {KEY_SHOW_STATE, &view->by_label[LABEL_STATE]},
                 {KEY_SHOW_PROCESS, &view->by_label[LABEL_PROCESS]},
                 {'a', &view->with_kinds},
                 {KEY_LINES, &view->with_lines},
                 {KEY_ALL_FRAMES, &view->with_all_frames},
                 {KEY_TOTAL, &view->sums_weights}};

    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
        if (key == flags[i].key) {
            *flags[i].flag = true;
            return 0;
        }
    }
    if (key == KEY_APP) {
        packages_add_list(&view->application, argument);
        return 0;
    }
    if (key != 'I' && key != 'X' && key != KEY_THREAD)
        return ARGP_ERR_UNKNOWN;
    pattern_list *patterns = key == 'I' ? &view->included : key == 'X' ? &view->excluded : &view->threads;
    vector_push(patterns, argument);
    return 0;
}

const struct argp view_parser = {.options = view_table, .parser = parse_view_option};

void options_free_view(struct view_options *options)
{
    vector_free(&options->included);
    vector_free(&options->excluded);
    vector_free(&options->threads);
}

static const struct argp_option file_table[] = {
    {"file", 'f', "FILE", 0,
     "Write " FORMAT_EXTENSIONS "; repeatable. - is standard output, %p the pid and %t the time. By default "
     "a summary is printed",
     0},
    {"output", 'o', "FORMAT", 0, FORMAT_NAMES ", whatever the extension", 0},
    {0},
};

const struct format *options_parse_format(const char *name)
{
    if (!format_by_name(name))
        refuse("unknown format '%s'; use " FORMAT_NAMES, name);
    return format_by_name(name);
}

const struct format *options_format_of(const struct file_options *options, const char *path)
{
    const struct format *format = options->format ? options->format : format_by_path(path);

    if (!format)
        refuse("no format has the extension of '%s'; use " FORMAT_EXTENSIONS ", or choose one with -o", path);
    return format;
}

static error_t parse_file_option(int key, char *argument, struct argp_state *state)
{
    struct file_options *options = state->input;

    if (key == 'f' || (key == ARGP_KEY_END && !options->paths.count))
        vector_push(&options->paths, key == 'f' ? argument : "-");
    else if (key == 'o')
        options->format = options_parse_format(argument);
    else if (key == ARGP_KEY_END)
        vector_for_each (path, &options->paths)
            options_format_of(options, *path);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp file_parser = {.options = file_table, .parser = parse_file_option};
