#include "tui/board.h"

#include "analysis/charges.h"
#include "analysis/pools.h"
#include "analysis/summary.h"
#include "analysis/tally.h"
#include "base/json.h"
#include "output/quality_text.h"
#include "output/summary.h"
#include "output/writers.h"

enum { BAR_WIDTH = 10, MOST_ROWS = 500 };

struct state_value {
    struct thread_state state;
    uint64_t value;
};

/* What a thread's samples were of. */
typedef VECTOR(struct state_value) state_list;

struct figures {
    struct tally tallies[PANE_COUNT];
    VECTOR(state_list) states; /* by the thread's label */
    uint64_t total;            /* that the methods are shares of */
};

static const char *name_at(const struct view *view, const frame_list *frames, size_t index)
{
    return view_text(view, view_frame(view, frames->items[index])->text);
}

/* In a recursion, the innermost match counts. */
static void count_caller(const struct board *board, const struct view *view, size_t entry,
                         const frame_list *frames, struct tally *tally)
{
    for (size_t start = 0; start + board->chain.count < frames->count; start++) {
        size_t matched = 0;
        while (matched < board->chain.count &&
               strcmp(name_at(view, frames, start + matched), board->chain.items[matched]) == 0)
            matched++;
        if (matched == board->chain.count) {
            tally_add(tally, view_frame(view, frames->items[start + matched])->text, entry,
                      view_value(view, entry), start == tally_find_leaf(view, entry, frames));
            return;
        }
    }
}

static void count_state(struct figures *figures, text_id thread, struct thread_state state, uint64_t value)
{
    while (figures->states.count <= thread)
        vector_push(&figures->states, (state_list){0});
    state_list *states = &figures->states.items[thread];
    struct state_value *known = states->items;

    state.kernel = KERNEL_RUNNING;
    while (known && known < states->items + states->count &&
           memcmp(&known->state, &state, sizeof(state)) != 0)
        known++;
    if (known && known < states->items + states->count)
        known->value += value;
    else
        vector_push(states, (struct state_value){state, value});
}

static void count(const struct board *board, struct view *view, struct figures *figures)
{
    struct pools pools = {.view = view};
    struct charges charges = {0};
    struct roles roles;
    frame_list frames = {0};
    size_t own;

    roles_open(&roles, view);
    for (size_t entry = 0; entry < view->profile->values.count; entry++) {
        const struct profile_key *key = profile_key_at(view->profile, entry);
        if (key->event != board->event || !view_stack(view, entry, &frames))
            continue;
        text_id thread = pools_row_of(&pools, profile_labels_of(view->profile, key)->values[LABEL_THREAD]);
        if (thread) {
            tally_add(&figures->tallies[PANE_THREADS], thread, entry, view_value(view, entry), true);
            count_state(figures, thread, label_set_state(profile_labels_of(view->profile, key)),
                        view_value(view, entry));
        }
        if (board->thread && strcmp(view_text(view, thread), board->thread) != 0)
            continue;
        figures->total += view_value(view, entry);
        if (board->chain.count)
            count_caller(board, view, entry, &frames, &figures->tallies[PANE_METHODS]);
        else if (!board->shows_application)
            tally_add_stack(&figures->tallies[PANE_METHODS], view, entry, &frames, view_value(view, entry));
        else if ((own = roles_of_stack(&roles, entry, &frames).own) < frames.count)
            charges_add(&charges, &roles, entry, &frames, own, view_value(view, entry));
    }
    if (charges.methods.total) {
        figures->tallies[PANE_METHODS] = charges.methods;
        charges.methods = (struct tally){0};
    }
    charges_free(&charges);
    roles_close(&roles);
    pools_free(&pools);
    figures->tallies[PANE_METHODS].total = figures->total;
    tally_sort(&figures->tallies[PANE_METHODS], board->sorts_by_total || board->chain.count);
    tally_sort(&figures->tallies[PANE_THREADS], false);
    vector_free(&frames);
}

static int compare_states(const void *a, const void *b)
{
    const struct state_value *left = a, *right = b;
    return (left->value < right->value) - (left->value > right->value);
}

/* The two commonest. */
static void describe_states(state_list *states, uint64_t total, char *text, size_t size)
{
    size_t length = 0;

    vector_sort(states, compare_states);
    for (size_t i = 0; i < states->count && i < 2 && length < size; i++) {
        struct thread_state state = states->items[i].state;
        length += (size_t)snprintf(text + length, size - length, "%s%s %.0f%%", i ? ", " : "",
                                   state.reason ? wait_reason_name(state.reason) : jvm_state_name(state.jvm),
                                   100.0 * (double)states->items[i].value / (double)total);
    }
}

static void draw_bar(char *bar, double percent)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};

    for (int cell = 0, rest = (int)(percent * BAR_WIDTH * 8 / 100 + 0.5); cell < BAR_WIDTH; cell++, rest -= 8)
        bar = stpcpy(bar, eighths[rest < 0 ? 0 : rest > 8 ? 8 : rest]);
}

static size_t find_chosen(const struct board *board, enum pane pane)
{
    for (size_t i = 0; board->chosen[pane] && i < board->rows[pane].count; i++)
        if (strcmp(board->rows[pane].items[i], board->chosen[pane]) == 0)
            return i;
    return 0;
}

static void forget_rows(struct board *board, enum pane pane)
{
    vector_for_each (row, &board->rows[pane])
        free(*row);
    vector_free(&board->rows[pane]);
}

static void draw_pane(struct board *board, struct screen *screen, const struct view *view,
                      struct figures *figures, enum pane pane, size_t room)
{
    const struct tally *tally = &figures->tallies[pane];

    forget_rows(board, pane);
    for (size_t i = 0; i < tally->counts.count && i < MOST_ROWS; i++)
        vector_push(&board->rows[pane], alloc_printf("%s", view_text(view, tally->counts.items[i].text)));
    size_t chosen = find_chosen(board, pane), first = chosen < room ? 0 : chosen + 1 - room;

    for (size_t i = first; i < board->rows[pane].count && i < first + room; i++) {
        const struct count *count = &tally->counts.items[i];
        enum style style = i == chosen && pane == board->pane ? STYLE_CHOSEN : STYLE_PLAIN;
        const char *name = board->rows[pane].items[i];
        char bar[4 * BAR_WIDTH], states[64] = "";
        draw_bar(bar, tally_percent(tally, board->sorts_by_total || board->chain.count ? count->total
                                                                                       : count->self));
        if (pane == PANE_METHODS) {
            screen_print(screen, style, "%6.1f%% %s %6.1f%%  %s", tally_percent(tally, count->self), bar,
                         tally_percent(tally, count->total), name);
        } else {
            describe_states(&figures->states.items[count->text], count->total, states, sizeof(states));
            screen_print(screen, style, "%6.1f%% %s %-30s %.*s", tally_percent(tally, count->total), bar,
                         states, (int)strlen(name) - 2, name + 1);
        }
    }
}

static void draw_answers(const struct board *board, struct screen *screen, struct view *view)
{
    json_t *summary = summary_of_event(view, board->event);
    char *lines[] = {summary_describe_parts(summary), summary_describe_pauses(&view->profile->facts.pauses)};

    if (*json_get_text(summary, "empty"))
        screen_print(screen, STYLE_PLAIN, "No samples: %s.", json_get_text(summary, "empty"));
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
        if (*lines[i])
            screen_print(screen, STYLE_PLAIN, "%s", lines[i]);
        free(lines[i]);
    }
    json_decref(summary);
}

/* Returns the number of its lines. */
static size_t draw_header(const struct board *board, struct screen *screen, struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    const struct event_spec *event = &facts->events.items[board->event];
    char *title = describe_profile(view->profile, event), *timing = describe_timing(facts, event),
         *quality = quality_describe(facts, board->event, TOPIC_COUNTS);

    screen_print(screen, STYLE_TITLE, "%s%s", title, board->is_paused ? " (paused)" : "");
    screen_print(screen, STYLE_FAINT, "The last %s: %s", timing, quality);
    for (enum quality_topic topic = TOPIC_INFERRED; topic < TOPIC_COUNT; topic++) {
        char *caveat = quality_describe(facts, board->event, topic);
        if (*caveat)
            screen_print(screen, STYLE_FAINT, "%s", caveat);
        free(caveat);
    }
    draw_answers(board, screen, view);
    screen_print(screen, STYLE_HEADING, "%7s %*s %7s  %s%s%s%s",
                 board->shows_application && !board->chain.count ? "OWN" : "SELF", BAR_WIDTH, "", "TOTAL",
                 board->chain.count         ? "CALLERS OF "
                 : board->shows_application ? "APPLICATION'S METHOD"
                                            : "METHOD",
                 board->chain.count ? board->chain.items[board->chain.count - 1] : "",
                 board->thread ? " IN " : "", board->thread ? board->thread : "");
    free(title);
    free(timing);
    free(quality);
    return screen->line;
}

void board_draw(struct board *board, struct screen *screen, struct view *view)
{
    struct figures figures = {0};

    board->event %= (uint32_t)view->profile->facts.events.count;
    count(board, view, &figures);
    size_t header_lines = draw_header(board, screen, view), height = screen_height(screen);
    size_t room = height > header_lines + 5 ? height - header_lines - 3 : 2;
    size_t thread_count = figures.tallies[PANE_THREADS].counts.count,
           most = board->pane == PANE_THREADS ? room / 2 : room / 3;
    size_t thread_room = thread_count < most ? thread_count : most;

    draw_pane(board, screen, view, &figures, PANE_METHODS, room - thread_room);
    screen_skip_to(screen, header_lines + room - thread_room + 1);
    screen_print(screen, STYLE_HEADING, "%7s %*s %-30s %s", "SHARE", BAR_WIDTH, "", "STATES", "THREAD");
    draw_pane(board, screen, view, &figures, PANE_THREADS, thread_room);
    screen_skip_to(screen, height - 1);
    if (screen->session)
        screen_print(screen, STYLE_FAINT,
                     "Enter %s   ← back   Tab %s   s sort   a application   %sSpace pause   q quit",
                     board->pane == PANE_METHODS ? "callers" : "its methods",
                     board->pane == PANE_METHODS ? "threads" : "methods",
                     view->profile->facts.events.count > 1 ? "e event   " : "");

    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        tally_free(&figures.tallies[pane]);
    vector_for_each (states, &figures.states)
        vector_free(states);
    vector_free(&figures.states);
}

static void replace(char **text, char *by)
{
    free(*text);
    *text = by;
}

static void go_in(struct board *board, char *row)
{
    if (board->pane == PANE_THREADS)
        replace(&board->thread, row);
    else
        vector_push(&board->chain, row);
    replace(&board->chosen[board->pane = PANE_METHODS], NULL);
}

static void go_out(struct board *board)
{
    if (board->chain.count)
        replace(&board->chosen[PANE_METHODS], board->chain.items[--board->chain.count]);
    else
        replace(&board->thread, NULL);
}

void board_press(struct board *board, int key)
{
    size_t row = find_chosen(board, board->pane) + (key == KEY_IS_DOWN) - (key == KEY_IS_UP);
    const char *name = row < board->rows[board->pane].count ? board->rows[board->pane].items[row] : NULL;

    if ((key == KEY_IS_DOWN || key == KEY_IS_UP) && name)
        replace(&board->chosen[board->pane], alloc_printf("%s", name));
    else if (key == KEY_IS_IN && name)
        go_in(board, alloc_printf("%s", name));
    else if (key == KEY_IS_OUT)
        go_out(board);
    board->pane = (board->pane + (key == '\t')) % PANE_COUNT;
    board->event += key == 'e';
    board->sorts_by_total ^= key == 's';
    board->shows_application ^= key == 'a';
    board->is_paused ^= key == ' ';
}

void board_free(struct board *board)
{
    for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
        forget_rows(board, pane);
        free(board->chosen[pane]);
    }
    vector_for_each (method, &board->chain)
        free(*method);
    vector_free(&board->chain);
    free(board->thread);
}
