/* Some events count what passes a hook of their own: a probe, a tracepoint or a counter. BPF draws the
 * samples and says what each stands for, as bpf/hooks.bpf.h explains, so little is left to do. This is that
 * part. */
#pragma once

#include "events/event.h"

/* In a window of about 130 ms and on one CPU, before a storm is thinned */
enum { USUAL_SAMPLES_PER_STRIDE = 1024 };

/* Sets the rate of the event's hook, and returns the hook's number for its BPF programs. */
uint32_t hooked_open(const struct active_event *event, uint32_t samples_per_stride);
/* Has a BPF program run at a function of libjvm.so, in every JVM. The function is JVM_FUNCTION(PATTERN).
 * Returns the program. */
const struct bpf_program *hooked_add_jvm_probe(const struct active_event *event, const char *program,
                                               const char *function);
#define JVM_FUNCTION(pattern) JVM_LIBRARY ":" pattern

bool hooked_wants(const struct active_event *event, const struct walked_sample *walked);
/* Whether the sample's stack can end in a class. */
bool hooked_has_class(const struct walked_sample *walked);
void hooked_add(const struct active_event *event, const struct sample *sample,
                struct observation observation);
