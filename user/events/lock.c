/* `lock`: each wait for a lock counts for its length, at the waiter's stack with the lock's class as its
 * leaf. */
#include "events/lock_waits.h"

static int open_event(struct active_event *event)
{
    lock_waits_open(event, false);
    return 0;
}

static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    (void)event;
    return walked->sample->wait.address;
}

static void take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    lock_waits_take_sample(event, walked, is_wanted);
}

const struct event_type lock_event = {
    .traits.name = "lock",
    .traits.title = "Lock",
    .traits.description = "time waited for monitors and java.util.concurrent locks",
    .traits.when_empty = "no thread had to wait for a lock; -e offcpu shows other waits",
    .traits.unit = UNIT_NANOSECONDS,
    .traits.is_duration = true,
    .traits.sample_type = "delay",
    .traits.pyroscope_name = "mutex",
    .traits.jfr_types = {{.name = "jdk.ThreadPark",
                          .label = "Wait for a lock",
                          .fields = {JFR_FIELDS_OF_DURATION,
                                     {"parkedClass", JFR_VALUE_CLASS},
                                     {"timeout", JFR_VALUE_NO_DURATION},
                                     {"until", JFR_VALUE_NO_DATE},
                                     {"address", JFR_VALUE_NO_NUMBER}},
                          .only_for = WAIT_PARK},
                         {.name = "jdk.JavaMonitorEnter",
                          .label = "Wait for a monitor",
                          .fields = {JFR_FIELDS_OF_DURATION,
                                     {"monitorClass", JFR_VALUE_CLASS},
                                     {"previousOwner", JFR_VALUE_NO_THREAD},
                                     {"address", JFR_VALUE_NO_NUMBER}}}},
    .open = open_event,
    .wants = wants,
    .take_sample = take_sample,
    .take_thread_event = lock_waits_take_thread_event,
    TIMED_EVENT,
};
