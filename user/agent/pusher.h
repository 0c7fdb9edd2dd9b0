/* The server that receives profiles may be down for a while, and the agent must get through that with bounded
 * memory. The pusher queues the requests, sends one at a time, and retries with exponential backoff where the
 * failure may be temporary. When the queue is over its size the oldest requests are dropped. Everything that
 * is dropped is counted. */
#pragma once

#include "agent/metrics.h"
#include "agent/payloads.h"
#include "agent/receiver.h"

struct pusher {
    const struct push_options *options;
    struct metrics *metrics;
    struct event_base *base;
    struct receiver *receiver;
    struct event *retry;
    payload_list queue; /* oldest first */
    bool is_sending, is_flushing;
    uint64_t backoff; /* 0 while all is well */
    int logged_status;
};

/* Reports what is wrong with the options, and returns a negative errno. */
int pusher_open(struct pusher *pusher, struct event_base *base, const struct push_options *options,
                struct metrics *metrics);
void pusher_add(struct pusher *pusher, const struct profile *profile, const struct view_options *view,
                const struct service *service);
/* Ends the event loop once the queue is empty, or after the timeout. */
void pusher_flush(struct pusher *pusher);
/* Reports what was never sent. Also accepts a zeroed pusher that was never opened. */
void pusher_close(struct pusher *pusher);
