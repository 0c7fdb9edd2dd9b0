/* Each format spells labels in its own way: pprof and OTLP as keys with values, the page as menus, and the
 * others as frames at the root. One table describes every kind of label for all of them, so that readers and
 * writers go through it and know no label by name. A new label needs a row there, and the code that sets
 * it. */
#pragma once

#include "profile/profile.h"

enum { MAX_LABEL_FIELDS = 3 };

/* A label has several fields, such as a thread's name and its id. One that is empty or 0 is not known. */
struct label_field {
    const char *text; /* NULL in a field that is a number */
    uint32_t number;
};

struct label_traits {
    const char *name, *plural, *title;
    bool is_listed_in_summary;
    bool is_otlp_resource;
    struct label_keys {
        const char *pprof, *otlp; /* NULL ends the list */
    } keys[MAX_LABEL_FIELDS];

    /* `names` has the profile's strings. */
    void (*get_fields)(const struct profile *profile, const struct names *names, uint32_t value,
                       struct label_field *fields);
    /* Returns the value, or 0 if the fields name none. `earlier` has those of the kinds before this one. */
    uint32_t (*intern)(struct profile *profile, const struct label_field *fields,
                       const struct label_set *earlier);
    /* The text of its frame, for the caller to free. */
    char *(*describe)(const struct profile *profile, uint32_t value);
};

extern const struct label_traits label_traits[LABEL_KINDS];

struct label_attribute {
    enum label_kind kind;
    struct label_keys keys;
    struct label_field field;
};

enum { MAX_LABEL_ATTRIBUTES = LABEL_KINDS * MAX_LABEL_FIELDS };

/* Gives the fields of all the labels that are in the set, but for empty texts, and returns how many. */
size_t labels_list_attributes(const struct profile *profile, const struct label_set *labels,
                              struct label_attribute attributes[MAX_LABEL_ATTRIBUTES]);
