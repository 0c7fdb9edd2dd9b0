/* The agent's HTTP server gives its health and metrics to any client, and profiles of the last few minutes to
 * clients that have the token. A requested profile ends now or in the future, so its last samples are not in
 * the history yet. The request is therefore kept pending, the sampling thread is asked to end its period at
 * that time, and the answer is sent when the period arrives. */
#pragma once

#include <event2/http.h>

#include "agent/history.h"
#include "agent/metrics.h"

struct serve_options {
    const char *address; /* NULL: nothing is served */
    const char *token_path;
    VECTOR(const char *) hosts;
    uint64_t history;
};

struct server {
    const struct serve_options *options;
    const struct metrics *metrics;
    struct view_options view;
    int end_period_fd; /* an eventfd that asks for the present period to be ended now */
    struct event_base *base;
    struct evhttp *http;
    char *token;
    struct history history;
    VECTOR(struct pending_request *) pending;
};

/* The members before `http` must be set. Reports what is wrong, and returns a negative errno. */
int server_open(struct server *server);
/* Adds a period to the history, and answers the pending requests that it completes. */
void server_add(struct server *server, struct view *view);
/* Also accepts a zeroed server that was never opened. */
void server_close(struct server *server);
