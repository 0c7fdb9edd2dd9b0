/* Keeps a target with corrupt or hostile tables from taking the memory and the time that the others need. */
#pragma once

#include "pipeline/subject.h"

/* As walker_walk. While the subject is in debt, its samples are broken without a walk. */
struct walk_result budget_walk(struct subject *subject, const struct snapshot *snapshot, frame_list *frames);
