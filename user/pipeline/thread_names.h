#pragma once

#include "pipeline/subject.h"

/* The sampled thread under its Java name, or under the kernel's 15 bytes if it has none. */
thread_id thread_names_find(struct subject *subject, const struct sample *sample);
