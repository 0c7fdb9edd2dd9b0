#include "agent/pusher.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    FIRST_BACKOFF_MS = 500,
    LONGEST_BACKOFF_SECONDS = 60,
    LONGEST_RETRY_AFTER_SECONDS = 600,
    STATUS_DELIVERED = 200
};

static void send_next(struct pusher *pusher)
{
    if (pusher->is_sending || evtimer_pending(pusher->retry, NULL))
        return;
    if ((pusher->is_sending = pusher->queue.count))
        receiver_post(pusher->receiver, &pusher->queue.items[0].body);
    else if (pusher->is_flushing)
        event_base_loopexit(pusher->base, NULL);
}

static void retry(evutil_socket_t fd, short events, void *pusher)
{
    (void)fd, (void)events;
    send_next(pusher);
}

static void dequeue(struct pusher *pusher, size_t index, bool is_delivered)
{
    struct payload *payload = &pusher->queue.items[index];
    struct metrics *metrics = pusher->metrics;

    metrics->pushes += is_delivered;
    metrics->dropped_pushes += !is_delivered;
    metrics->dropped_samples += is_delivered ? 0 : payload->samples;
    metrics->queued_bytes -= payload->body.count;
    vector_free(&payload->body);
    memmove(payload, payload + 1, (--pusher->queue.count - index) * sizeof(*payload));
}

/* These are the failures that OTLP says to retry. Refused credentials are retried too, since their file can
 * be corrected meanwhile. */
static bool is_worth_retrying(int status)
{
    return !status || status == 401 || status == 408 || status == 429 || (status >= 502 && status <= 504);
}

/* Waits a random time between half and all of the backoff, so that many agents do not all retry at once. */
static void back_off(struct pusher *pusher, uint64_t retry_after)
{
    pusher->backoff =
        pusher->backoff && !pusher->is_flushing ? 2 * pusher->backoff : FIRST_BACKOFF_MS * MILLISECOND;
    if (pusher->backoff > LONGEST_BACKOFF_SECONDS * SECOND)
        pusher->backoff = LONGEST_BACKOFF_SECONDS * SECOND;
    if (retry_after > LONGEST_RETRY_AFTER_SECONDS * SECOND)
        retry_after = LONGEST_RETRY_AFTER_SECONDS * SECOND;
    uint64_t wait = pusher->backoff / 2 + clock_now() * 0x9e3779b97f4a7c15U % (pusher->backoff / 2);
    struct timeval time = timeval_of(wait > retry_after ? wait : retry_after);
    evtimer_add(pusher->retry, &time);
}

static void handle_reply(void *context, const struct reply *reply)
{
    struct pusher *pusher = context;
    bool is_delivered = reply->status / 100 == 2, retries = !is_delivered && is_worth_retrying(reply->status);
    int status = is_delivered ? STATUS_DELIVERED : reply->status;

    if (status != pusher->logged_status && is_delivered)
        log_line("pushing works again");
    else if (status != pusher->logged_status)
        log_line("cannot push to the receiver, and %s: %s",
                 retries ? "will try again" : "dropped the request", reply->problem);
    pusher->logged_status = status;
    pusher->metrics->failed_attempts += !is_delivered;
    pusher->is_sending = false;
    if (retries) {
        back_off(pusher, reply->retry_after);
    } else {
        pusher->backoff = 0;
        dequeue(pusher, 0, is_delivered);
        send_next(pusher);
    }
}

int pusher_open(struct pusher *pusher, struct event_base *base, const struct push_options *options,
                struct metrics *metrics)
{
    *pusher = (struct pusher){options,
                              metrics,
                              base,
                              receiver_open(base, options, handle_reply, pusher),
                              evtimer_new(base, retry, pusher),
                              .logged_status = STATUS_DELIVERED};
    return pusher->receiver ? 0 : -EINVAL;
}

void pusher_add(struct pusher *pusher, const struct profile *profile, const struct view_options *view,
                const struct service *service)
{
    size_t first_new = pusher->queue.count;

    (pusher->options->is_otlp ? payloads_for_otlp : payloads_for_pyroscope)(&pusher->queue, profile, view,
                                                                            service);
    for (size_t i = first_new; i < pusher->queue.count; i++)
        pusher->metrics->queued_bytes += pusher->queue.items[i].body.count;
    /* Drop the oldest requests first, but never the one that is being sent, nor those of the latest
     * period. */
    for (; pusher->metrics->queued_bytes > pusher->options->queue_size && first_new > pusher->is_sending;
         first_new--)
        dequeue(pusher, pusher->is_sending, false);
    send_next(pusher);
}

void pusher_flush(struct pusher *pusher)
{
    struct timeval timeout = timeval_of(pusher->options->timeout);

    pusher->is_flushing = true;
    event_base_loopexit(pusher->base, &timeout);
    evtimer_del(pusher->retry);
    send_next(pusher);
}

void pusher_close(struct pusher *pusher)
{
    if (!pusher->options)
        return;
    while (pusher->queue.count)
        dequeue(pusher, pusher->queue.count - 1, false);
    if (pusher->metrics->dropped_pushes)
        log_line("%" PRIu64 " requests with %" PRIu64 " samples were dropped, and %" PRIu64 " delivered",
                 pusher->metrics->dropped_pushes, pusher->metrics->dropped_samples, pusher->metrics->pushes);
    receiver_close(pusher->receiver);
    event_free(pusher->retry);
    vector_free(&pusher->queue);
}
