/* Serves health, metrics, and to those who have the token the profiles of the last minutes. */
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
    int cut_fd; /* an eventfd that asks for the present period to be ended now */
    struct event_base *base;
    struct evhttp *http;
    char *token;
    struct history history;
    VECTOR(struct wish *) wishes;
};

/* The members before `http` must be set. Reports what is wrong, and returns a negative errno. */
int server_open(struct server *server);
/* Keeps a period, and answers those who were waiting for it. */
void server_add(struct server *server, struct view *view);
/* Takes all zeros too. */
void server_close(struct server *server);
