#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN(...)                                                                                             \
    int main(void)                                                                                           \
    {                                                                                                        \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        srandom(1);                                                                                          \
        srand48(1);                                                                                          \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                    \
    }

/* Takes a string that was allocated. */
static inline void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}
