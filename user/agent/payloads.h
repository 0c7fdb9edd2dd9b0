/* OTLP collectors and Pyroscope refuse requests that are too large. This module encodes a profile as request
 * bodies, and halves its entries until each part is within the receivers' default limits. */
#pragma once

#include "output/writers.h"

struct payload {
    byte_list body;
    uint64_t samples;
};

typedef VECTOR(struct payload) payload_list;

/* Each appends. An OTLP body is compressed as a whole, and Pyroscope's in its parts. */
void payloads_for_otlp(payload_list *payloads, const struct profile *profile,
                       const struct view_options *options, const struct service *service);
void payloads_for_pyroscope(payload_list *payloads, const struct profile *profile,
                            const struct view_options *options, const struct service *service);
