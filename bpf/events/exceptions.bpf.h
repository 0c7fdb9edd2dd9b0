/* Samples exceptions as they are created. Each Throwable that has a stack trace asks the JVM to fill that in,
 * and a probe on that function sees it. */
#pragma once

#include "bpf/hooks.bpf.h"

const volatile __u32 exception_hook;

/* The second argument is a handle of the Throwable. */
static __always_inline int sample_exception(struct user_registers *registers, bool modern)
{
    struct draft draft;

    if (!begin_hook(&draft, exception_hook, modern) || !draw(&draft, 1))
        return 0;
    draft.klass = read_class(CURRENT_PROCESS, &draft.target->heap, read_user_word(argument_of(registers, 1)));
    take_snapshot(&draft, registers, modern);
    return 0;
}

IN_BOTH_FORMS("uprobe", on_exception, struct user_registers, sample_exception)
