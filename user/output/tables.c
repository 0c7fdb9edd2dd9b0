#include "output/tables.h"

#include <inttypes.h>

enum unit table_unit_of(const json_t *object)
{
    enum unit unit = UNIT_BYTES;

    while (unit != UNIT_COUNT && strcmp(unit_name(unit), json_get_text(object, "unit")) != 0)
        unit--;
    return unit;
}

const char *table_short_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash && slash[1] ? slash + 1 : name;
}

void table_print_place(FILE *stream, const json_t *row)
{
    const char *file = json_get_text(row, "file"), *callee = json_get_text(row, "callee");
    uint64_t line = json_get_number(row, "line");

    if (line)
        fprintf(stream, " (%s%s%" PRIu64 ")", file, *file ? ":" : "line ", line);
    else if (*file)
        fprintf(stream, " (%s)", file);
    if (*callee)
        fprintf(stream, " > %s", table_short_name(callee));
}

void table_print_application(FILE *stream, const json_t *object)
{
    const char *packages = json_get_text(object, "application");

    fprintf(stream, " (%s%s; --app chooses others)", *packages ? "in " : "outside the known libraries",
            packages);
}

void table_print_json(FILE *stream, json_t *object)
{
    json_dumpf(object, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(object);
}
