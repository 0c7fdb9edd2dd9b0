/* The text and the JSON of `hotwalk diff`. */
#include "analysis/comparison.h"
#include "output/quality_text.h"
#include "output/tables.h"
#include "output/writers.h"

enum { JSON_VERSION = 1, SHOWN_ROWS = 10 };

void write_changes_json(FILE *stream, struct view *view)
{
    json_t *object = json_pack("{s:i, s:o}", "version", JSON_VERSION, "title",
                               json_take_text(describe_profile(view->profile, NULL)));

    json_object_update_new(object, comparison_of(view));
    table_print_json(stream, object);
}

struct table {
    FILE *stream;
    const json_t *comparison;
    enum basis basis;
};

static struct quantity amount_of(const struct table *table, const json_t *row, const char *key)
{
    double value = json_get_real(row, key);
    struct quantity quantity;
    const char *sign = value > 0 && strcmp(key, "change") == 0 ? "+" : "";

    if (table->basis == BASIS_SHARES)
        snprintf(quantity.text, sizeof(quantity.text), "%s%.2f%%", sign, 100 * value);
    else
        snprintf(quantity.text, sizeof(quantity.text), "%s%.24s%s", sign,
                 quantity_of(value, table_unit_of(table->comparison)).text,
                 table->basis == BASIS_RATES ? "/s" : "");
    return quantity;
}

static bool is_noise(const json_t *row)
{
    return json_is_true(json_object_get(row, "within_noise"));
}

static void print_total(const struct table *table)
{
    static const char *const bases[] = {[BASIS_TOTALS] = "the totals of the two runs",
                                        [BASIS_RATES] = "rates, for each second of the two recordings",
                                        [BASIS_SHARES] = "shares of each side's own total"};
    const json_t *total = json_object_get(table->comparison, "total"),
                 *sums = json_object_get(table->comparison, "sums");
    double old = json_get_real(total, "old");

    fprintf(table->stream, "Compared are %s; --compare chooses totals, rates or shares.\n",
            bases[table->basis]);
    if (table->basis == BASIS_SHARES) {
        fprintf(table->stream, "Total: %.0f old, %.0f new\n", json_number_value(json_array_get(sums, 0)),
                json_number_value(json_array_get(sums, 1)));
        return;
    }
    fprintf(table->stream, "Total: %s old, %s new", amount_of(table, total, "old").text,
            amount_of(table, total, "new").text);
    if (old > 0)
        fprintf(table->stream, ", %+.1f%%; sampling noise is %.1f%%",
                100 * json_get_real(total, "change") / old, 100 * json_get_real(total, "noise") / old);
    fprintf(table->stream, "%s\n", is_noise(total) ? ", so the change may be chance" : "");
}

static void print_rows(const struct table *table, const char *key, const char *heading)
{
    const json_t *row;

    if (!json_array_size(json_object_get(table->comparison, key)))
        return;
    fprintf(table->stream, "\n%13s  %12s %12s  %s", "change", "old", "new", heading);
    if (strcmp(key, "origins") == 0)
        table_print_application(table->stream, table->comparison);
    fputc('\n', table->stream);
    for_first_rows (row, table->comparison, key, SHOWN_ROWS) {
        fprintf(table->stream, "%13s%c %12s %12s  %s", amount_of(table, row, "change").text,
                is_noise(row) ? '~' : ' ', amount_of(table, row, "old").text,
                amount_of(table, row, "new").text, json_get_text(row, "name"));
        table_print_place(table->stream, row);
        if (*json_get_text(row, "caller"))
            fprintf(table->stream, ", from %s", table_short_name(json_get_text(row, "caller")));
        fputc('\n', table->stream);
    }
}

void write_changes(FILE *stream, struct view *view)
{
    json_t *comparison = comparison_of(view);
    const struct table table = {stream, comparison, view->options->basis};
    char *title = describe_profile(view->profile, NULL);

    fprintf(stream, "%s\n", title);
    print_total(&table);
    for (size_t side = 0; side < view->profile->facts.events.count; side++)
        quality_print(stream, &view->profile->facts, side, TOPIC_INFERRED);
    print_rows(&table, "origins", "where the growth begins");
    print_rows(&table, "grown", "grown, with its callees");
    print_rows(&table, "shrunk", "shrunk, with its callees");
    print_rows(&table, "self", "changed in its own code");
    fprintf(stream, json_array_size(json_object_get(comparison, "self"))
                        ? "\n~ marks a change that is within sampling noise.\n"
                        : "\nNo method has changed.\n");
    free(title);
    json_decref(comparison);
}
