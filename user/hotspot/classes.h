/* hotwalk needs some fields and methods of the JDK's own classes, such as Thread.name, which the VMStructs
 * tables do not describe. This module finds them by name in the JVM's class metadata. Each function returns 0
 * if there is no match. */
#pragma once

#include "hotspot/vm.h"

/* Searches the JVM's list of well-known classes, from java.lang.Thread on. */
uint64_t classes_find_well_known(const struct vm *vm, const char *name);
uint32_t classes_find_field(const struct vm *vm, uint64_t klass, const char *name);
uint64_t classes_find_method(const struct vm *vm, uint64_t klass, const char *name);
/* The first class with a main method that the application has loaded, if it was among its first. JDK 8 does
 * not show its classes in this way. */
uint64_t classes_find_main(const struct vm *vm);
