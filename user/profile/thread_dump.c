#include "profile/thread_dump.h"

void thread_dump_find_deadlocks(struct thread_dump *dump)
{
    struct dumped_thread *threads = dump->threads.items;
    size_t *reached_from = alloc_zeroed(dump->threads.count, sizeof(*reached_from));

    for (size_t start = 1; start <= dump->threads.count; start++) {
        const struct dumped_thread *thread = &threads[start - 1];
        for (; thread && !reached_from[thread - threads]; thread = thread->holder)
            reached_from[thread - threads] = start;
        if (!thread || reached_from[thread - threads] != start)
            continue;

        deadlock cycle = {0};
        for (const struct dumped_thread *member = thread; member;
             member = member->holder == thread ? NULL : member->holder)
            vector_push(&cycle, member);
        vector_push(&dump->deadlocks, cycle);
    }
    free(reached_from);
}

void thread_dump_free(struct thread_dump *dump)
{
    vector_for_each (thread, &dump->threads) {
        vector_free(&thread->frames);
        vector_free(&thread->monitors);
        vector_free(&thread->synchronizers);
    }
    vector_for_each (cycle, &dump->deadlocks)
        vector_free(cycle);
    vector_free(&dump->threads);
    vector_free(&dump->deadlocks);
}
