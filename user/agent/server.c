#include "agent/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <openssl/crypto.h>
#include <sys/eventfd.h>

#include "agent/receiver.h"
#include "agent/secret.h"
#include "base/clock.h"
#include "base/log.h"

enum {
    MAX_PENDING_REQUESTS = 8,
    MAX_HEADERS_SIZE = 16 << 10,
    IDLE_SECONDS = 30,
    SHORTEST_TOKEN = 16,
    DEFAULT_SECONDS = 30
};
enum { STATUS_UNAUTHORIZED = 401, STATUS_FORBIDDEN = 403, STATUS_MISDIRECTED = 421, STATUS_TOO_MANY = 429 };

/* A request for a profile, which is answered once the history reaches its end. */
struct pending_request {
    struct evhttp_request *request;
    uint64_t from, to;
    bool is_page;
    struct event *timer;
};

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void reply(struct evhttp_request *request, int status, const char *type)
{
    add_header(request, "Content-Type", type);
    add_header(request, "Cache-Control", "no-store");
    add_header(request, "X-Content-Type-Options", "nosniff");
    add_header(request, "X-Frame-Options", "DENY");
    evhttp_send_reply(request, status, NULL, NULL);
}

static void reply_text(struct evhttp_request *request, int status, const char *text)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", text);
    reply(request, status, "text/plain; charset=utf-8");
}

/* Guards against DNS rebinding. A web page can make its own name resolve to this address, but the browser
 * still sends that name in the Host header. */
static bool is_host_allowed(const struct server *server, struct evhttp_request *request)
{
    const char *host = evhttp_request_get_host(request);
    struct in6_addr address;

    if (!host)
        return false;
    char *inside = alloc_printf("%.*s", (int)strcspn(host + (*host == '['), "]"), host + (*host == '['));
    bool is_allowed = strcasecmp(host, "localhost") == 0 ||
                      inet_pton(*host == '[' ? AF_INET6 : AF_INET, inside, &address) == 1;
    vector_for_each (name, &server->options->hosts)
        is_allowed |= strcasecmp(host, *name) == 0;
    free(inside);
    return is_allowed;
}

static bool is_same_secret(const char *given, const char *secret)
{
    return strlen(given) == strlen(secret) && CRYPTO_memcmp(given, secret, strlen(secret)) == 0;
}

/* The token comes as a bearer token or, for browsers, as the Basic password of any user. */
static bool has_token(const struct server *server, struct evhttp_request *request)
{
    const char *given = evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");

    if (given && strncasecmp(given, "Bearer ", strlen("Bearer ")) == 0)
        return is_same_secret(given + strlen("Bearer "), server->token);
    if (!given || strncasecmp(given, "Basic ", strlen("Basic ")) != 0)
        return false;
    char *decoded = secret_decode_base64(given + strlen("Basic ")), *colon = strchr(decoded, ':');
    bool is_right = colon && is_same_secret(colon + 1, server->token);
    free(decoded);
    return is_right;
}

static void ask_to_end_period(evutil_socket_t fd, short events, void *server)
{
    (void)fd, (void)events;
    eventfd_write(((struct server *)server)->end_period_fd, 1);
}

/* Reads a query parameter in seconds, and returns nanoseconds. Returns `otherwise` if it is absent, and 0 if
 * it is not a number or is longer than the history. */
static uint64_t read_seconds(const struct server *server, const struct evkeyvalq *query, const char *name,
                             uint64_t otherwise)
{
    const char *text = evhttp_find_header(query, name);
    uint64_t seconds = text && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : 0;

    return !text ? otherwise : seconds <= server->history.length / SECOND ? seconds * SECOND : 0;
}

static void add_pending_request(struct server *server, struct evhttp_request *request, bool is_page)
{
    const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq query;
    bool is_understood = evhttp_parse_query_str(text ? text : "", &query) == 0;
    bool is_past = is_page || evhttp_find_header(&query, "last");
    uint64_t default_length = is_past || server->history.length < DEFAULT_SECONDS * SECOND
                                  ? server->history.length
                                  : DEFAULT_SECONDS * SECOND;
    uint64_t length = read_seconds(server, &query, is_past ? "last" : "seconds", default_length),
             now = clock_read(CLOCK_REALTIME);

    evhttp_clear_headers(&query);
    if (!is_understood || !length) {
        reply_text(request, HTTP_BADREQUEST,
                   "give ?seconds=N or ?last=N, in whole seconds and no longer than --history");
        return;
    }
    struct pending_request pending = {request, is_past ? now - length : now, is_past ? now : now + length,
                                      is_page, evtimer_new(server->base, ask_to_end_period, server)};
    struct timeval wait = timeval_of(length + MILLISECOND);
    if (!is_past)
        evtimer_add(pending.timer, &wait);
    vector_push(&server->pending, alloc_copy(&pending, sizeof(pending)));
    ask_to_end_period(-1, 0, server);
}

static void handle_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    bool is_healthy = clock_now() < server->metrics->healthy_until;

    path = path ? path : "";
    if (!is_host_allowed(server, request)) {
        reply_text(request, STATUS_MISDIRECTED,
                   "this host name is not served; use the address, or add the name with --allow-host");
    } else if (strcmp(path, "/healthz") == 0) {
        reply_text(request, is_healthy ? HTTP_OK : HTTP_SERVUNAVAIL,
                   is_healthy ? "ok" : "sampling has stalled");
    } else if (strcmp(path, "/metrics") == 0) {
        metrics_print(server->metrics, evhttp_request_get_output_buffer(request));
        reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
    } else if (strcmp(path, "/") != 0 && strcmp(path, "/debug/pprof/profile") != 0) {
        reply_text(request, HTTP_NOTFOUND, "there are /, /debug/pprof/profile, /metrics and /healthz");
    } else if (!server->token) {
        reply_text(request, STATUS_FORBIDDEN, "profiles need a token; start the agent with --token-file");
    } else if (!has_token(server, request)) {
        add_header(request, "WWW-Authenticate", "Basic realm=\"hotwalk: the token is the password\"");
        reply_text(request, STATUS_UNAUTHORIZED,
                   "give the token as a bearer token, or as the password of any user");
    } else if (server->pending.count == MAX_PENDING_REQUESTS) {
        reply_text(request, STATUS_TOO_MANY, "too many profiles are being waited for; try again later");
    } else {
        add_pending_request(server, request, strcmp(path, "/") == 0);
    }
}

/* When accept fails for lack of descriptors, the listener would spin without this pause. */
static void pause_listening(struct evconnlistener *listener, void *context)
{
    (void)listener, (void)context;
    nanosleep(&(struct timespec){0, 100 * MILLISECOND}, NULL);
}

static int bind_address(struct server *server)
{
    const char *given = server->options->address;
    char *text = alloc_printf("%s%s",
                              !strchr(given, ':') ? "127.0.0.1:"
                              : *given == ':'     ? "127.0.0.1"
                                                  : "",
                              given);
    struct sockaddr_storage address = {0};
    int size = sizeof(address);
    bool is_understood = evutil_parse_sockaddr_port(text, (struct sockaddr *)&address, &size) == 0 &&
                         ((struct sockaddr_in *)&address)->sin_port;

    free(text);
    if (!is_understood)
        return log_failure(
            EINVAL, "'%s' is no place to listen; write it like 9464, 0.0.0.0:9464 or [::1]:9464", given);
    struct evconnlistener *listener = evconnlistener_new_bind(
        server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        (struct sockaddr *)&address, size);
    int error = errno;
    if (!listener)
        return log_failure(error, "cannot listen on %s: %s; choose another port", given, strerror(error));
    evhttp_bind_listener(server->http, listener);
    evconnlistener_set_error_cb(listener, pause_listening);
    return 0;
}

int server_open(struct server *server)
{
    const char *token_path = server->options->token_path;

    if (token_path && !(server->token = secret_read(token_path)))
        return -EINVAL;
    if (server->token && strlen(server->token) < SHORTEST_TOKEN)
        return log_failure(EINVAL,
                           "the token in %s has under %d characters, and could be guessed; make one with "
                           "'openssl rand -hex 16'",
                           token_path, SHORTEST_TOKEN);
    server->history.length = server->options->history;
    /* The periods in the history are already filtered and trimmed, and the page has menus for the other
     * options. */
    server->view = (struct view_options){.by_label[LABEL_PROCESS] = server->view.by_label[LABEL_PROCESS],
                                         .with_all_frames = true};
    server->http = evhttp_new(server->base);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(server->http, MAX_HEADERS_SIZE);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_timeout(server->http, IDLE_SECONDS);
    evhttp_set_gencb(server->http, handle_request, server);
    return bind_address(server);
}

static void answer_pending_request(struct server *server, const struct pending_request *pending)
{
    struct profile profile = {.keeps_moments = pending->is_page};
    struct view view;
    char *bytes;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);

    if (!stream)
        abort();
    history_read(&server->history, pending->from, pending->to, &profile);
    view_open(&view, &profile, &server->view);
    (pending->is_page ? write_page : write_pprof)(stream, &view);
    fclose(stream);
    evbuffer_add(evhttp_request_get_output_buffer(pending->request), bytes, size);
    reply(pending->request, HTTP_OK,
          pending->is_page ? "text/html; charset=utf-8" : "application/octet-stream");
    free(bytes);
    view_close(&view);
    profile_free(&profile);
}

static void remove_pending_request(struct server *server, size_t index)
{
    event_free(server->pending.items[index]->timer);
    free(server->pending.items[index]);
    server->pending.items[index] = server->pending.items[--server->pending.count];
}

void server_add(struct server *server, struct view *view)
{
    const struct period *period = &view->profile->facts.period;

    if (!server->token)
        return;
    history_add(&server->history, view);
    for (size_t i = server->pending.count; i--;) {
        const struct pending_request *pending = server->pending.items[i];
        if (pending->to <= period->start + period->length) {
            answer_pending_request(server, pending);
            remove_pending_request(server, i);
        } else if (!evtimer_pending(pending->timer, NULL)) {
            /* The event loop's clock is coarse, so the period may have ended just too early. Ask again
             * shortly. */
            evtimer_add(pending->timer, &(struct timeval){.tv_usec = 10000});
        }
    }
}

void server_close(struct server *server)
{
    while (server->pending.count) {
        reply_text(server->pending.items[0]->request, HTTP_SERVUNAVAIL, "the agent is stopping");
        remove_pending_request(server, 0);
    }
    if (server->http)
        evhttp_free(server->http);
    vector_free(&server->pending);
    history_free(&server->history);
    free(server->token);
}
