#include "tests/unit/unit.h"

#include <inttypes.h>

#include "analysis/frame_text.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/options.h"
#include "process/discover.h"

TEST(times)
{
    const char *const wrong[] = {"", "ms", "-1", "1e3", "0x10", "1.2.3", "5 s", "3x", "nan", "99999999999h"};

    assert_int_equal(options_parse_time("30", SECOND), 30 * SECOND);
    assert_int_equal(options_parse_time("1.5ms", SECOND), 1500 * MICROSECOND);
    assert_int_equal(options_parse_time("5m", 1), 300 * SECOND);
    assert_int_equal(options_parse_time("200000", 1), 200 * MICROSECOND);
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        assert_int_equal(options_parse_time(wrong[i], SECOND), 0);
}

/* Checks the intervals that the events get, in their order. */
static void assert_intervals(const char *command_line, const char *expected)
{
    struct sampling_options options = {0};
    char *words = alloc_printf("hotwalk %s", command_line), *rest = words, *argv[16] = {0}, found[128] = "";
    int argc = 0;

    while ((argv[argc] = strsep(&rest, " ")))
        argc++;
    options_parse_with_command(&sampling_parser, argc, argv, &options, &options);
    for (size_t i = 0, length = 0; i < options.recording.events.count; i++)
        length += (size_t)snprintf(found + length, sizeof(found) - length, "%s%" PRIu64, i ? " " : "",
                                   options.recording.events.items[i].interval);
    assert_string_equal(found, expected);
    options_free_sampling(&options);
    free(words);
}

TEST(intervals)
{
    assert_intervals("-e cpu,alloc -i 2m", "10000000 2097152");
    assert_intervals("-i 2m -e alloc -e cpu", "2097152 10000000");
    assert_intervals("-e cpu,alloc -i 1ms -i 2m", "1000000 2097152");
    assert_intervals("-e cpu,alloc -i 2m -i 1ms", "1000000 2097152");
    assert_intervals("-e cpu,alloc -i 1m -i 2m", "10000000 2097152");
    assert_intervals("-e cpu,alloc -i 524288 -i 1ms", "1000000 524288");
    assert_intervals("-e alloc,cpu -i 1000000 -i 2m", "2097152 1000000");
    assert_intervals("-e cpu,alloc -i 1000000", "1000000 524288");
    assert_intervals("-e lock,cpu,exception,wall -i 100 -i 2ms", "0 2000000 100 2000000");
    assert_intervals("-i 2000000 -i 1ms", "1000000");
    assert_intervals("-i 1ms -i 2000000", "2000000");
    assert_intervals("-i 2m -d 2m", "120000000000");
    assert_intervals("-d 1ms", "10000000");
}

#define MAIN_OF(program, ...) discover_main_argument(program, (char *[]){"any title", __VA_ARGS__, NULL})

TEST(main_classes)
{
    assert_string_equal(MAIN_OF("java", "-Xmx1g", "-cp", "lib", "a.b.Main", "x"), "a.b.Main");
    assert_string_equal(MAIN_OF("java", "-jar", "/srv/app.jar"), "/srv/app.jar");
    assert_string_equal(MAIN_OF("jsvc", "-user", "tomcat", "-nodetach", "-pidfile", "a.pid", "a.Main", "x"),
                        "a.Main");
    assert_null(MAIN_OF("java", "@options", "secret"));
    assert_string_equal(MAIN_OF("java", "--add-opens", "a/b=c", "--module=shop/a.Main"), "shop/a.Main");
    assert_null(MAIN_OF("java", "-cp"));
    assert_null(MAIN_OF("server", "secret"));

    assert_true(discover_name_matches("a.b.Main", "Main"));
    assert_true(discover_name_matches("shop/a.Main", "a.Main"));
    assert_true(discover_name_matches("/srv/app.jar", "app.jar"));
    assert_false(discover_name_matches("a.b.NotMain", "Main"));
    assert_false(discover_name_matches("/srv/app.jar", "jar"));
}

static void assert_label(const char *symbol, const char *expected)
{
    struct names names = {0};

    assert_text(
        frame_text_name(&names, names_get_frame(&names, names_plain_frame(&names, FRAME_NATIVE, symbol))),
        expected);
    names_free(&names);
}

TEST(native_names)
{
    assert_label("_ZN9JavaCalls11call_helperEP9JavaValueRK12methodHandle.cold", "JavaCalls::call_helper");
    assert_label("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_label("_RNvNtC4core3fmt5write", "core::fmt::write");
    assert_label("memcpy@@GLIBC_2.14", "memcpy");
    assert_label("lib.cold.so+0x10", "lib.cold.so+0x10");
    assert_label("a;b\n\033[2J\xff\xc2\x85\xe2\x80\x8f", "a_b__[2J\xef\xbf\xbd__");
}

/* Each level holds the one before it twice. */
static void assert_doubling_name_stays_mangled(const char *prefix)
{
    char *type = alloc_printf("S0_IiiE");

    for (const char *level = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *level; level++) {
        char *doubled = alloc_printf("S0_I%sS%c_E", type, *level);
        free(type);
        type = doubled;
    }
    char *symbol = alloc_printf("_Z1fI1AIiiE%s%sEvv", prefix, type);
    assert_label(symbol, symbol);
    free(symbol);
    free(type);
}

TEST(native_names_that_unfold_without_end)
{
    static const char many_lifetimes[] = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1f";

    assert_doubling_name_stays_mangled("");
    /* A pack expansion is searched before any of it is printed. The timer must work more than once. */
    assert_doubling_name_stays_mangled("Dp");
    assert_doubling_name_stays_mangled("Dp");
    assert_label(many_lifetimes, many_lifetimes);
    assert_label("_RNvMINvC1a1bFG0_EuEu1f", "<()>::f");
    assert_label("_Z1fI1AIiiES0_IS1_S1_EEvv", "f<A<int, int>, A<A<int, int>, A<int, int> > >");
}

TEST(java_text)
{
    assert_text(text_from_modified_utf8((const uint8_t *)"a\xc0\x80\xed\xa0\xbd\xed\xba\x80\xe2", 10),
                "a_\xf0\x9f\x9a\x80\x02");
    assert_text(text_from_latin1((const uint8_t *)"\xe9", 1), "\xc3\xa9");
    assert_text(text_from_utf16((const uint16_t[]){0xd800, 'a'}, 2), "\xef\xbf\xbd\x61");
}

RUN(cmocka_unit_test(times), cmocka_unit_test(intervals), cmocka_unit_test(main_classes),
    cmocka_unit_test(native_names), cmocka_unit_test(native_names_that_unfold_without_end),
    cmocka_unit_test(java_text))
