/* To say which of the user's own methods are slow, hotwalk must tell them from the JDK's and from libraries'.
 * Packages are the unit for that. Names may have slashes or dots here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Stands for the classes that are in no package. */
#define UNNAMED_PACKAGE "(unnamed)"

enum { PACKAGES_SIZE = 1024 };

/* A few packages, each with those below it, as names with dots and with commas between. All zeros has none.
 */
struct packages {
    char text[PACKAGES_SIZE];
};

/* These two leave out what does not fit. The first adds the package that stands for a class's makers, such as
 * com.example for com/example/shop/Cart. */
void packages_add_makers(struct packages *packages, const char *class_name);
void packages_add_list(struct packages *packages, const char *list);
/* A name in the list may also be a class's. */
bool packages_hold(const struct packages *packages, const char *class_name);

bool class_is_of_jdk(const char *class_name);
/* The JDK, or a language, framework or library that is in wide use. */
bool class_is_of_known_library(const char *class_name);
