/* A stack must be right or say that it is not. So every walk ends with one of these outcomes: whole, or the
 * reason why it stopped. The reason's name appears in the marker frame at the root of such a stack. */
#pragma once

enum outcome {
    WALK_WHOLE,
    WALK_TRUNCATED,
    WALK_UNKNOWN_CODE,
    WALK_NO_RULE,
    WALK_BAD_SENDER,
    WALK_BAD_INTERPRETED_FRAME,
    WALK_BAD_ENTRY_FRAME,
    WALK_STALE,
    WALK_FROZEN_FRAMES,
    WALK_DEOPTIMIZING,
    WALK_TARGET_GONE,
    WALK_TOO_COSTLY,
    WALK_INCOMPLETE,
    WALK_RETURN_PROBED,
    WALK_JAOTC,
    OUTCOME_COUNT,
};

static inline const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {
        [WALK_WHOLE] = "whole",
        [WALK_TRUNCATED] = "truncated",
        [WALK_UNKNOWN_CODE] = "unknown code",
        [WALK_NO_RULE] = "no unwind rule",
        [WALK_BAD_SENDER] = "invalid sender",
        [WALK_BAD_INTERPRETED_FRAME] = "invalid interpreted frame",
        [WALK_BAD_ENTRY_FRAME] = "invalid entry frame",
        [WALK_STALE] = "code unloaded",
        [WALK_FROZEN_FRAMES] = "frozen frames unreadable",
        [WALK_DEOPTIMIZING] = "deoptimizing",
        [WALK_TARGET_GONE] = "process exited",
        [WALK_TOO_COSTLY] = "too costly",
        [WALK_INCOMPLETE] = "incomplete snapshot",
        [WALK_RETURN_PROBED] = "return probe",
        [WALK_JAOTC] = "jaotc code",
    };
    return names[outcome];
}
