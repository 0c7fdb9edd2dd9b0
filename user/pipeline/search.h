/* Finds the JVMs that a recording is to take in as they start. */
#pragma once

#include "target/discover.h"

enum search_scope { SEARCH_NONE, SEARCH_DESCENDANTS, SEARCH_CGROUP, SEARCH_ALL };

struct search_handlers {
    /* The pid may be one that has been found before. */
    void (*find)(void *context, pid_t pid);
    void (*lose)(void *context, pid_t pid);   /* it has left the group, or ended */
    void (*listen)(void *context, pid_t pid); /* to be told again when it starts a thread */
    void *context;
};

struct search {
    enum search_scope scope;
    pid_t ancestor;
    int group;
    struct search_handlers handlers;

    VECTOR(struct candidate) candidates;
    pid_list members; /* of the group at the last look, sorted */
    uint64_t swept_at;
};

/* A process has started a thread. */
void search_note_candidate(struct search *search, pid_t pid);
/* Does what is due. The first call looks at every process in the scope. */
void search_go_on(struct search *search, uint64_t now);
void search_free(struct search *search);
