/* Some recordings take every JVM of a command, a control group or the host, including those that start later.
 * The search looks at all processes of that scope once, and then at those that BPF reports as candidates. A
 * control group is also read again from time to time, since a process can be moved into it. */
#pragma once

#include "process/discover.h"

enum search_scope { SEARCH_NONE, SEARCH_CGROUP, SEARCH_ALL };

struct search_handlers {
    /* The pid may be one that has been found before. */
    void (*find)(void *context, pid_t pid);
    void (*lose)(void *context, pid_t pid);   /* it has left the group, or ended */
    void (*listen)(void *context, pid_t pid); /* to be told again when it starts a thread */
    void *context;
};

struct search {
    enum search_scope scope;
    pid_t ancestor; /* its descendants are taken too, whatever the scope; 0 if there is none */
    int group;
    struct search_handlers handlers;

    VECTOR(struct candidate) candidates;
    pid_list members; /* of the group at the last look, sorted */
    uint64_t swept_at;
};

static inline bool search_is_on(const struct search *search)
{
    return search->scope != SEARCH_NONE || search->ancestor;
}

/* A process has started a thread. */
void search_note_candidate(struct search *search, pid_t pid);
/* Does what is due. The first call looks at every process in the scope. */
void search_go_on(struct search *search, uint64_t now);
void search_free(struct search *search);
