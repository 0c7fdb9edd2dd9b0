#include "agent/receiver.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/dns.h>
#include <event2/http.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <time.h>

#include "agent/secret.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

enum { MAX_REPLY_SIZE = 64 << 10, HTTP_PORT = 80, HTTPS_PORT = 443 };

struct receiver {
    const struct push_options *options;
    reply_handler *handle;
    void *context;
    struct event_base *base;
    struct evdns_base *resolver;
    SSL_CTX *tls; /* NULL for plain HTTP */
    char *host, *authority, *path;
    uint16_t port;
    bool is_address;

    /* The request that is under way. The timer ends it, at once if a reply has come. */
    struct evhttp_connection *connection;
    struct event *timer;
    struct reply reply;
};

static bool is_loopback(const struct receiver *receiver)
{
    return strcmp(receiver->host, "localhost") == 0 ||
           (receiver->is_address &&
            (text_starts_with(receiver->host, "127.") || strcmp(receiver->host, "::1") == 0));
}

static void take_url(struct receiver *receiver, const struct evhttp_uri *uri, bool is_secure)
{
    const char *host = evhttp_uri_get_host(uri), *prefix = evhttp_uri_get_path(uri);
    const char *ending =
        receiver->options->is_otlp ? "/v1development/profiles" : "/push.v1.PusherService/Push";
    int port = evhttp_uri_get_port(uri), brackets = *host == '[';
    struct in6_addr address;

    receiver->host = alloc_printf("%.*s", (int)strlen(host) - 2 * brackets, host + brackets);
    receiver->is_address = inet_pton(brackets ? AF_INET6 : AF_INET, receiver->host, &address) == 1;
    receiver->authority = port < 0 ? alloc_printf("%s", host) : alloc_printf("%s:%d", host, port);
    receiver->port = (uint16_t)(port >= 0 ? port : is_secure ? HTTPS_PORT : HTTP_PORT);
    receiver->path = alloc_printf("%.*s%s", (int)strlen(prefix) - text_ends_with(prefix, "/"), prefix,
                                  text_ends_with(prefix, ending) ? "" : ending);
}

static bool has_host_and_no_query(const struct evhttp_uri *uri)
{
    return evhttp_uri_get_host(uri) && *evhttp_uri_get_host(uri) && !evhttp_uri_get_query(uri);
}

/* Messages never quote the URL, since it may hold a password. */
static bool parse_url(struct receiver *receiver, bool *is_secure)
{
    struct evhttp_uri *uri = evhttp_uri_parse(receiver->options->url);
    const char *scheme = uri && evhttp_uri_get_scheme(uri) ? evhttp_uri_get_scheme(uri) : "";

    *is_secure = strcasecmp(scheme, "https") == 0;
    if ((!*is_secure && strcasecmp(scheme, "http") != 0) || !has_host_and_no_query(uri))
        log_line("the receiver's URL is not understood; write it like http://localhost:4040 or "
                 "https://example.com/prefix");
    else if (evhttp_uri_get_userinfo(uri))
        log_line("the receiver's URL holds credentials, which other users could see; put them in "
                 "--credentials-file");
    else
        take_url(receiver, uri, *is_secure);
    if (uri)
        evhttp_uri_free(uri);
    return receiver->host;
}

static bool prepare_tls(struct receiver *receiver)
{
    const char *path = receiver->options->ca_path;

    receiver->tls = SSL_CTX_new(TLS_client_method());
    if (!receiver->tls || !(path ? SSL_CTX_load_verify_file(receiver->tls, path)
                                 : SSL_CTX_set_default_verify_paths(receiver->tls))) {
        log_line("cannot load certificates from %s; give a PEM file with --ca-file",
                 path ? path : "the system");
        return false;
    }
    SSL_CTX_set_verify(receiver->tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(receiver->tls, TLS1_2_VERSION);
    return true;
}

/* The file is read for each request, so that it can be replaced. Returns text for the caller to free, or
 * NULL. */
static char *read_authorization(const char *path)
{
    char *secret = secret_read(path);

    if (!secret || text_starts_with(secret, "Bearer ") || text_starts_with(secret, "Basic "))
        return secret;
    char *encoded = strchr(secret, ':') ? secret_encode_base64(secret) : NULL;
    char *authorization = alloc_printf("%s %s", encoded ? "Basic" : "Bearer", encoded ? encoded : secret);
    free(encoded);
    free(secret);
    return authorization;
}

static bool check_headers(const struct receiver *receiver)
{
    const struct push_options *options = receiver->options;

    if (options->tenant && strpbrk(options->tenant, "\r\n")) {
        log_line("the tenant holds a line break; take it out");
        return false;
    }
    if (!options->credentials_path)
        return true;
    if (!receiver->tls && !is_loopback(receiver)) {
        log_line("credentials would cross the network in the clear; use an https URL");
        return false;
    }
    char *authorization = read_authorization(options->credentials_path);
    bool is_readable = authorization;
    free(authorization);
    return is_readable;
}

static void end_request(evutil_socket_t fd, short events, void *context)
{
    struct receiver *receiver = context;
    struct reply reply = receiver->reply;

    (void)fd, (void)events;
    if (receiver->connection)
        evhttp_connection_free(receiver->connection);
    receiver->connection = NULL;
    receiver->handle(receiver->context, &reply);
}

struct receiver *receiver_open(struct event_base *base, const struct push_options *options,
                               reply_handler *handle, void *context)
{
    struct receiver *receiver = alloc_zeroed(1, sizeof(*receiver));
    bool is_secure;

    *receiver =
        (struct receiver){options, handle, context, base, .timer = evtimer_new(base, end_request, receiver)};
    if (!parse_url(receiver, &is_secure) || (is_secure && !prepare_tls(receiver)) ||
        !check_headers(receiver)) {
        receiver_close(receiver);
        return NULL;
    }
    /* libc's resolver would block, and a static binary cannot load its modules. */
    receiver->resolver = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    if (!receiver->is_address)
        evdns_base_resolv_conf_parse(receiver->resolver, DNS_OPTIONS_ALL, "/etc/resolv.conf");
    return receiver;
}

/* A Retry-After header holds a number of seconds or a date. */
static uint64_t parse_retry_after(const char *text)
{
    struct tm date = {0};

    if (!text)
        return 0;
    long long seconds = strptime(text, "%a, %d %b %Y %H:%M:%S GMT", &date) ? timegm(&date) - time(NULL)
                                                                           : strtoll(text, NULL, 10);
    return seconds < 0 ? 0 : (seconds < INT32_MAX ? (uint64_t)seconds : INT32_MAX) * SECOND;
}

static void describe_failure(struct receiver *receiver)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(receiver->connection);
    long verdict = receiver->tls ? SSL_get_verify_result(bufferevent_openssl_get_ssl(stream)) : X509_V_OK;
    struct reply *reply = &receiver->reply;

    if (verdict != X509_V_OK)
        snprintf(reply->problem, sizeof(reply->problem),
                 "its certificate is not trusted (%s); check the URL, or give its issuer with --ca-file",
                 X509_verify_cert_error_string(verdict));
    else if (bufferevent_socket_get_dns_error(stream))
        snprintf(reply->problem, sizeof(reply->problem), "the name %s does not resolve; check the URL",
                 receiver->host);
    else
        snprintf(reply->problem, sizeof(reply->problem), "%s cannot be reached, or hung up",
                 receiver->authority);
    ERR_clear_error();
}

/* The connection cannot be freed from inside its own callback, so this leaves that to the timer. */
static void handle_reply(struct evhttp_request *request, void *context)
{
    struct receiver *receiver = context;
    struct reply *reply = &receiver->reply;

    reply->status = request ? evhttp_request_get_response_code(request) : 0;
    if (reply->status) {
        char body[160] = "";
        evbuffer_copyout(evhttp_request_get_input_buffer(request), body, sizeof(body) - 1);
        snprintf(reply->problem, sizeof(reply->problem), "it answered %d %s", reply->status, body);
        reply->retry_after =
            parse_retry_after(evhttp_find_header(evhttp_request_get_input_headers(request), "Retry-After"));
    } else {
        describe_failure(receiver);
    }
    evtimer_add(receiver->timer, &(struct timeval){0});
}

static struct bufferevent *open_stream(const struct receiver *receiver)
{
    if (!receiver->tls)
        return bufferevent_socket_new(receiver->base, -1, BEV_OPT_CLOSE_ON_FREE);
    SSL *session = SSL_new(receiver->tls);
    if (!session || !SSL_set1_host(session, receiver->host) ||
        (!receiver->is_address && !SSL_set_tlsext_host_name(session, receiver->host))) {
        SSL_free(session);
        return NULL;
    }
    struct bufferevent *stream =
        bufferevent_openssl_socket_new(receiver->base, -1, session, BUFFEREVENT_SSL_CONNECTING,
                                       BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
    if (stream)
        bufferevent_openssl_set_allow_dirty_shutdown(stream, true);
    return stream;
}

static struct evhttp_request *new_request(struct receiver *receiver, const char *authorization,
                                          const byte_list *body)
{
    const struct push_options *options = receiver->options;
    struct evhttp_request *request = evhttp_request_new(handle_reply, receiver);
    const char *const headers[][2] = {
        {"Host", receiver->authority},
        {"User-Agent", "hotwalk/" HOTWALK_VERSION},
        {"Connection", "close"},
        {"Content-Type", options->is_otlp ? "application/x-protobuf" : "application/proto"},
        {"Content-Encoding", options->is_otlp ? "gzip" : NULL},
        {"Authorization", authorization},
        {"X-Scope-OrgID", options->tenant},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(headers); i++)
        if (headers[i][1])
            evhttp_add_header(evhttp_request_get_output_headers(request), headers[i][0], headers[i][1]);
    evbuffer_add(evhttp_request_get_output_buffer(request), body->items, body->count);
    return request;
}

void receiver_post(struct receiver *receiver, const byte_list *body)
{
    const struct push_options *options = receiver->options;
    char *authorization = options->credentials_path ? read_authorization(options->credentials_path) : NULL;
    struct bufferevent *stream = authorization || !options->credentials_path ? open_stream(receiver) : NULL;
    /* libevent's own timeout is for each read, so a reply that arrives slowly would never trigger it. */
    struct timeval timeout = timeval_of(stream ? options->timeout : 0);

    receiver->reply = (struct reply){0};
    snprintf(receiver->reply.problem, sizeof(receiver->reply.problem),
             stream ? "no answer came in time; see --timeout" : "the request could not be made");
    evtimer_add(receiver->timer, &timeout);
    if (stream) {
        receiver->connection = evhttp_connection_base_bufferevent_new(receiver->base, receiver->resolver,
                                                                      stream, receiver->host, receiver->port);
        evhttp_connection_set_timeout_tv(receiver->connection, &(struct timeval){timeout.tv_sec + 1, 0});
        evhttp_connection_set_max_headers_size(receiver->connection, MAX_REPLY_SIZE);
        evhttp_connection_set_max_body_size(receiver->connection, MAX_REPLY_SIZE);
        evhttp_make_request(receiver->connection, new_request(receiver, authorization, body), EVHTTP_REQ_POST,
                            receiver->path);
    }
    free(authorization);
}

void receiver_close(struct receiver *receiver)
{
    if (!receiver)
        return;
    if (receiver->connection)
        evhttp_connection_free(receiver->connection);
    if (receiver->resolver)
        evdns_base_free(receiver->resolver, false);
    event_free(receiver->timer);
    SSL_CTX_free(receiver->tls);
    free(receiver->host);
    free(receiver->authority);
    free(receiver->path);
    free(receiver);
}
