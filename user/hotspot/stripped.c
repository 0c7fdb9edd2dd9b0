#include "hotspot/stripped.h"

#include "hotspot/layout.h"
#include "native/references.h"

typedef void reference_search(const struct references *references, uint64_t function, address_list *found);

/* Frees the list. */
static uint64_t take_only(address_list *list)
{
    uint64_t only = list->count == 1 ? list->items[0] : 0;

    vector_free(list);
    return only;
}

static uint64_t find_thread_exit(const struct references *references)
{
    address_list users = {0};

    references_find_users(
        references, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n", &users);
    return take_only(&users);
}

/* JavaThread::run has no mark of its own. The entry point that it calls has the same argument. */
static uint64_t find_thread_start(const struct references *references, const struct library *libjvm)
{
    address_list entry_points = {0};
    struct code_place start;

    if (library_find_function(libjvm, "JVM_StartThread", &start))
        references_find_callbacks(references, start.address, &entry_points);
    return take_only(&entry_points);
}

/* A crash report tests the state and says what it is. */
static uint64_t find_safepoint_state(const struct references *references)
{
    address_list variables = {0};

    references_find_conditions(references, "not at safepoint", &variables);
    return take_only(&variables);
}

static void widen(const struct references *references, address_list *functions, reference_search *search)
{
    enum { MAX_SEARCHES = 256 };

    for (size_t i = 0, count = functions->count; i < count && i < MAX_SEARCHES; i++)
        search(references, functions->items[i], functions);
}

/* The first two functions that one calls; zeros if it calls fewer. */
struct opening {
    uint64_t function, first, second;
};

static struct opening read_opening(const struct references *references, uint64_t function)
{
    address_list callees = {0};

    references_find_callees(references, function, &callees);
    struct opening opening = {function, 0, 0};
    if (callees.count >= 2)
        opening = (struct opening){function, callees.items[0], callees.items[1]};
    vector_free(&callees);
    return opening;
}

/* Both tracers open with JfrAllocationTracer's constructor, which nothing else calls, and then read the
 * clock. */
static bool are_tracers(const struct references *references, const struct opening *a, const struct opening *b)
{
    address_list callers = {0};

    if (a->first && a->first == b->first && a->second == b->second)
        references_find_callers(references, a->first, &callers);
    bool are_only_callers = callers.count == 2;
    vector_free(&callers);
    return are_only_callers;
}

static void find_tracers_among_callees(const struct references *references, uint64_t caller,
                                       address_list *found)
{
    enum { MAX_CALLEES = 64 };
    struct opening openings[MAX_CALLEES];
    address_list callees = {0};

    references_find_callees(references, caller, &callees);
    for (size_t i = 0; i < callees.count && i < MAX_CALLEES; i++) {
        openings[i] = read_opening(references, callees.items[i]);
        for (size_t k = 0; k < i; k++)
            if (!address_list_has(found, openings[i].function) &&
                are_tracers(references, &openings[k], &openings[i]))
                vector_append(found, ((uint64_t[]){openings[k].function, openings[i].function}), 2);
    }
    vector_free(&callees);
}

/* One function calls both of the tracers. Depending on what was inlined, it is the one that reports a full
 * heap, or one that this or its caller calls. BPF tells the tracers apart by their arguments, so their order
 * does not matter. */
static void find_allocation_tracers(const struct references *references, address_list *found)
{
    address_list near = {0};

    references_find_users(references, "Java heap space", &near);
    widen(references, &near, references_find_callers);
    widen(references, &near, references_find_callees);
    vector_for_each (function, &near)
        find_tracers_among_callees(references, *function, found);
    vector_free(&near);
}

void stripped_recover_symbols(struct library *libjvm)
{
    if (library_has_recovered(libjvm) || library_find_variable(libjvm, SAFEPOINT_STATE))
        return;
    struct references *references = references_open(libjvm);
    address_list tracers = {0};

    library_add_recovered(libjvm, SAFEPOINT_STATE, references ? find_safepoint_state(references) : 0);
    if (!references)
        return;
    library_add_recovered(libjvm, HOOK_THREAD_EXIT, find_thread_exit(references));
    library_add_recovered(libjvm, HOOK_THREAD_START, find_thread_start(references, libjvm));
    find_allocation_tracers(references, &tracers);
    if (tracers.count == 2) {
        library_add_recovered(libjvm, HOOK_OUTSIDE_TLAB, tracers.items[0]);
        library_add_recovered(libjvm, HOOK_NEW_TLAB, tracers.items[1]);
    }
    vector_free(&tracers);
    references_close(references);
}
