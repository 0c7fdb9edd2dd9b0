/* The agent profiles continuously, and a slow disk or network must not hold up its sampling. So one thread
 * samples, and at the end of each period queues a copy of the profile. A worker thread takes the copies and
 * does all the writing, pushing and serving. If the worker falls too far behind, periods are dropped and
 * counted. */
#pragma once

#include "agent/archive.h"
#include "agent/pusher.h"
#include "agent/server.h"
#include "record/recording.h"

struct agent_options {
    uint64_t period;
    struct view_options view;
    bool sets_leaf_flags; /* all of its JVMs are started by its command, and so record their inlined leaves */
    struct service service;
    struct archive_options archive;
    struct push_options push;
    struct serve_options serve;
};

struct agent;

bool agent_needs_threads(const struct agent_options *options);
/* Checks the options and binds the port. On failure it reports what is wrong and returns NULL. The options
 * must outlive the agent. */
struct agent *agent_open(const struct agent_options *options);
/* Runs until the targets are gone, `signal_fd` is readable or the time is `end`, and then sends what it still
 * holds. */
int agent_run(struct agent *agent, struct recording *recording, struct profile *profile, uint64_t end,
              int signal_fd);
void agent_close(struct agent *agent);
