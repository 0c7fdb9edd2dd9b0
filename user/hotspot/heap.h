/* Thread names and locks are Java objects, whose encoding depends on compressed oops, compact headers and
 * ZGC's coloured pointers. This module finds out which encodings a JVM uses, and reads references, classes
 * and strings accordingly. The collector may move an object at any time, so a caller must be ready for
 * garbage and check an object's class. */
#pragma once

#include "hotspot/flags.h"

struct heap {
    const struct vm *vm;
    bool has_compressed_references, has_coloured_references;
    uint64_t reference_base, class_base;
    unsigned reference_shift, class_shift;
    enum { CLASS_POINTER_PLAIN, CLASS_POINTER_COMPRESSED, CLASS_POINTER_IN_HEADER } class_pointer;
    uint32_t array_length_offset, array_start_offset;

    uint64_t string_class;
    uint32_t string_value, string_coder; /* before 9 there is no coder */
};

void heap_locate(struct heap *heap, const struct vm *vm, const struct flags *flags);
uint64_t heap_decompress(const struct heap *heap, uint32_t reference);
/* The object that a reference outside the heap refers to. Those are never compressed. */
uint64_t heap_read_wide_reference(const struct heap *heap, uint64_t address);
/* The object that a field of another object refers to. */
uint64_t heap_read_field(const struct heap *heap, uint64_t object, uint32_t offset);
/* The object that a field of one of the JVM's own structures refers to, directly or through an OopHandle. */
uint64_t heap_read_root(const struct heap *heap, uint64_t structure, struct vm_field field);
uint64_t heap_class_of(const struct heap *heap, uint64_t object);
/* Returns UTF-8 for the caller to free, or NULL if the object is no String. Long strings are cut. */
char *heap_read_string(const struct heap *heap, uint64_t string);
