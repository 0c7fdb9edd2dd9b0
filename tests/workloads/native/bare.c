/* Built without unwind tables and without frame pointers. */
#define KEPT __attribute__((noinline, used))

static KEPT long bare_inner(long turns)
{
    volatile long scratch[24] = {0};

    for (long i = 0; i < turns; i++)
        scratch[i % 24] += i;
    return scratch[3];
}

KEPT long bare_outer(long turns)
{
    volatile long scratch[7] = {turns};
    return bare_inner(scratch[0]) + scratch[0];
}

/* Has no return, so nothing in its code tells where its caller is. */
KEPT void bare_dead_end(long turns, void (*escape)(void))
{
    for (volatile long i = 0; i < turns; i++)
        continue;
    escape();
    __builtin_trap();
}
