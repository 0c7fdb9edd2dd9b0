/* The summary and the diff print their JSON as tables for a terminal, and spell some things alike. */
#pragma once

#include <stdio.h>

#include "analysis/quantities.h"
#include "base/json.h"

#define for_first_rows(row, object, key, limit)                                                              \
    for (size_t index_ = 0;                                                                                  \
         index_ < (limit) && ((row) = json_array_get(json_object_get(object, key), index_)); index_++)

enum unit table_unit_of(const json_t *object);
/* A method without its package. */
const char *table_short_name(const char *name);
/* " (Shop.java:12) > String.format" for a row of the application's, as far as it has those. */
void table_print_place(FILE *stream, const json_t *row);
/* Says how the application's methods were chosen. */
void table_print_application(FILE *stream, const json_t *object);
/* Takes the object. */
void table_print_json(FILE *stream, json_t *object);
