/* This is the HTTP client for the receiver, the Pyroscope or OTLP server that profiles are pushed to. It
 * handles the URL, TLS, credentials and the timeout, and resolves names without blocking the event loop. It
 * makes one request at a time and passes the outcome to a callback; retries are left to pusher.h. */
#pragma once

#include <event2/event.h>

#include "wire/wire.h"

struct push_options {
    const char *url; /* NULL: nothing is pushed */
    bool is_otlp;
    const char *credentials_path, *ca_path, *tenant;
    uint64_t timeout, queue_size;
};

struct reply {
    int status; /* 0 if none came */
    uint64_t retry_after;
    char problem[256];
};

/* It is called from the event loop, and may make the next request. */
typedef void reply_handler(void *context, const struct reply *reply);

struct receiver;

/* Reports what is wrong with the options, and returns NULL. */
struct receiver *receiver_open(struct event_base *base, const struct push_options *options,
                               reply_handler *handle, void *context);
void receiver_post(struct receiver *receiver, const byte_list *body);
void receiver_close(struct receiver *receiver);

static inline struct timeval timeval_of(uint64_t nanoseconds)
{
    return (struct timeval){(time_t)(nanoseconds / 1000000000),
                            (suseconds_t)(nanoseconds % 1000000000 / 1000)};
}
