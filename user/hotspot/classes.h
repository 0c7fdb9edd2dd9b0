/* Looks up classes of the JDK itself, and their fields and methods, by name. Each gives 0 for none. */
#pragma once

#include "hotspot/vm.h"

/* Searches the JVM's list of well-known classes, from java.lang.Thread on. */
uint64_t classes_find_well_known(const struct vm *vm, const char *name);
uint32_t classes_find_field(const struct vm *vm, uint64_t klass, const char *name);
uint64_t classes_find_method(const struct vm *vm, uint64_t klass, const char *name);
