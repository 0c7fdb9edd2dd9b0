/* An application's own classes come from a directory, from the classes folder of a Spring Boot jar or a war,
 * or from the jar that was started. Libraries come from other jars. This module asks one class of each
 * package where it was loaded from, by following its ProtectionDomain to a URL in the heap. The URL itself
 * goes nowhere. */
#pragma once

#include "hotspot/objects.h"
#include "intern/packages.h"

/* All zeros, with the objects' heap set, is one that has seen no package. */
struct code_sources {
    struct objects objects;
    struct pool seen_packages;
};

/* Adds the class's makers to `own` if it is the application's. `main_name` is that of the JVM's main class or
 * jar. */
void code_sources_note_class(struct code_sources *sources, uint64_t klass, const char *name,
                             const char *main_name, struct packages *own);
void code_sources_free(struct code_sources *sources);
