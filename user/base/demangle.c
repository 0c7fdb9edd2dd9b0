#include "base/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { MAX_NAME = 16 << 10, MAX_CPU_MS = 20, MAX_BINDER_DIGITS = 2 };

struct attempt {
    sigjmp_buf escape;
    size_t length;
    char name[MAX_NAME];
};

typedef int demangler(const char *symbol, int options, demangle_callbackref callback, void *context);

static _Thread_local struct attempt *volatile running;

static void abandon(int signal_number)
{
    (void)signal_number;
    if (running)
        siglongjmp(running->escape, 1);
}

static void append(const char *text, size_t length, void *context)
{
    struct attempt *attempt = context;

    if (length > MAX_NAME - attempt->length)
        siglongjmp(attempt->escape, 1);
    memcpy(attempt->name + attempt->length, text, length);
    attempt->length += length;
}

static bool run(struct attempt *attempt, demangler *language, const char *symbol)
{
    attempt->length = 0;
    if (sigsetjmp(attempt->escape, 0)) {
        running = NULL;
        return false;
    }
    running = attempt;
    bool is_done = language(symbol, DMGL_AUTO, append, attempt);
    running = NULL;
    return is_done;
}

static void catch_timer(void)
{
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = abandon, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
}

/* This demangler can spin without printing. It allocates nothing, so a signal may end it anywhere. */
static bool run_cplus(struct attempt *attempt, const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct timespec limit = {.tv_nsec = MAX_CPU_MS * MILLISECOND};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, ._sigev_un._tid = gettid()};
    timer_t timer;

    pthread_once(&once, catch_timer);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
        return false;
    timer_settime(timer, 0, &(struct itimerspec){limit, limit}, NULL);
    bool is_done = run(attempt, cplus_demangle_v3_callback, symbol);
    timer_delete(timer);
    return is_done;
}

/* Rust's demangler allocates, so no signal may end it. It spins without printing only on a binder's count of
 * lifetimes, which follows FG or DG in base 62. */
static bool may_bind_too_many_lifetimes(const char *symbol)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    if (symbol[1] != 'R')
        return false;
    for (const char *at = symbol; (at = strchr(at + 1, 'G'));)
        if ((at[-1] == 'F' || at[-1] == 'D') && strspn(at + 1, digits) > MAX_BINDER_DIGITS)
            return true;
    return false;
}

char *demangle(const char *symbol)
{
    struct attempt attempt;

    if (*symbol != '_' || strnlen(symbol, MAX_NAME) == MAX_NAME || may_bind_too_many_lifetimes(symbol))
        return NULL;
    /* Rust's older names are valid C++ ones too. */
    if (!run(&attempt, rust_demangle_callback, symbol) && !run_cplus(&attempt, symbol))
        return NULL;
    return alloc_printf("%.*s", (int)attempt.length, attempt.name);
}
