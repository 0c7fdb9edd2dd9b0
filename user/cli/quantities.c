#include "base/clock.h"
#include "cli/options.h"

struct suffix {
    const char *text;
    uint64_t factor;
};

static uint64_t parse_quantity(const char *text, const struct suffix *suffixes, size_t count)
{
    const char *suffix = text + strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);

    for (size_t i = 0; i < count && end == suffix; i++) {
        double quantity = number * (double)suffixes[i].factor + 0.5;
        if (strcasecmp(suffix, suffixes[i].text) == 0 && quantity < (double)(INT64_MAX / 2))
            return (uint64_t)quantity;
    }
    return 0;
}

uint64_t options_parse_time(const char *text, uint64_t bare_unit)
{
    const struct suffix units[] = {{"", bare_unit},     {"ns", 1},     {"us", MICROSECOND},
                                   {"ms", MILLISECOND}, {"s", SECOND}, {"m", 60 * SECOND},
                                   {"h", 3600 * SECOND}};
    return strchr(text, 'M') ? 0 : parse_quantity(text, units, ARRAY_LENGTH(units));
}

uint64_t options_parse_size(const char *text)
{
    static const struct suffix units[] = {
        {"", 1},         {"b", 1},         {"k", 1 << 10}, {"kb", 1 << 10}, {"kib", 1 << 10}, {"m", 1 << 20},
        {"mb", 1 << 20}, {"mib", 1 << 20}, {"g", 1 << 30}, {"gb", 1 << 30}, {"gib", 1 << 30}};
    return parse_quantity(text, units, ARRAY_LENGTH(units));
}

uint64_t options_parse_count(const char *text)
{
    return text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
}
