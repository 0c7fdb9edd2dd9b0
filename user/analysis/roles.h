/* The hottest leaf is mostly the JDK's, and says nothing about what to change. What helps is whose work a
 * stack is: which part of the JVM's, or which of the application's own methods. This module answers that for
 * each stack of a view, from a few facts about each frame that it works out once. */
#pragma once

#include "analysis/view.h"

enum part { PART_APPLICATION, PART_COLLECTOR, PART_COMPILER, PART_VM, PART_KERNEL, PART_COUNT };

struct roles {
    struct view *view;
    struct packages packages; /* the application's; empty if it is whatever the rule leaves */
    enum { OWN_IN_PACKAGES, OWN_OUTSIDE_LIBRARIES, OWN_OUTSIDE_JDK } rule;
    uint8_t *of_frame, *of_thread;
};

struct stack_roles {
    enum part part;
    bool has_java;
    bool is_idle; /* a pool's thread that waits for work, or one of the JVM's own that sleeps */
    size_t
        own; /* the index of the innermost frame that is the application's; the stack's length if none is */
};

/* Chooses the application's packages, unless the options name them. */
void roles_open(struct roles *roles, struct view *view);
void roles_close(struct roles *roles);

/* These two are for the frames that view_stack has given. */
struct stack_roles roles_of_stack(struct roles *roles, size_t entry, const frame_list *frames);
bool roles_is_own(struct roles *roles, frame_id frame);

const char *part_name(enum part part);
