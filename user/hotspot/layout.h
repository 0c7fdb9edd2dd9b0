/* The offsets and sizes in HotSpot's structures differ between JDK versions and builds. struct layout holds
 * the ones that hotwalk needs, for one JVM. layout_table.h lists its members, which are looked up once in the
 * JVM's VMStructs tables and symbols. The few facts that no table gives are derived from the JDK version. */
#pragma once

#include "base/cursor.h"
#include "hotspot/vmstructs.h"

/* Functions that are called with default flags, as globs that fit the symbols of every JDK. */
#define HOOK_NEW_TLAB "_ZN11AllocTracer??send_allocation_in_new_tlab*"
#define HOOK_OUTSIDE_TLAB "_ZN11AllocTracer??send_allocation_outside_tlab*"
#define HOOK_THREAD_START "_ZN10JavaThread3runEv"
#define HOOK_THREAD_EXIT "_ZN10JavaThread4exitEbNS_8ExitTypeE"
#define HOOK_EXCEPTION "JVM_FillInStackTrace"
#define SAFEPOINT_STATE "_ZN20SafepointSynchronize6_stateE"
/* The function in which threads wait for the end of a safepoint */
#define SAFEPOINT_WAIT_PREFIX "_ZN20SafepointSynchronize5block"

enum { NEWEST_KNOWN_JDK = 27 };
enum { PART_MAX_TERMS = 2, LAYOUT_PROBLEM_SIZE = 160 };

struct vm_part {
    struct vm_field terms[PART_MAX_TERMS];
};

struct layout {
#define FIELD(name, where) struct vm_field name;
#define SIZE(name, where) uint64_t name;
#define NUMBER(name, where) uint64_t name;
#define SYMBOL(name, where) uint64_t name;
#define PART(name, where) struct vm_part name;
#include "hotspot/layout_table.h"
#undef FIELD
#undef SIZE
#undef NUMBER
#undef SYMBOL
#undef PART

    /* What no table announces follows from the version. */
    int jdk;
    uint8_t unsigned5_bias;      /* subtracted from each byte of a compressed number */
    bool aligns_array_elements;  /* to 8 bytes, whatever their type */
    bool sweeps_by_collection;   /* only a collection frees compiled code */
    bool counts_sync_time_apart; /* its counter of the time at safepoints leaves out the time to reach them */
    bool has_mirror_handles;     /* a class refers to its Class object indirectly */
    uint8_t early_threads;       /* how many JavaThreads may run before the core classes are loaded */
    uint32_t frame_sp, frame_pc, frame_fp; /* offsets in a `frame` */
    uint32_t stub_description_range;       /* the offset of StubCodeDesc::_begin, which _end follows */
};

/* On failure `problem` says what is missing. */
bool layout_read(struct layout *layout, struct memory *memory, struct natives *natives,
                 char problem[LAYOUT_PROBLEM_SIZE]);

/* A field of a structure that has been copied. */
static inline uint64_t field_get(struct cursor *structure, struct vm_field field)
{
    return cursor_take_at(structure, field.offset, field.size);
}

static inline int64_t field_get_signed(struct cursor *structure, struct vm_field field)
{
    unsigned unused_bits = field.size ? 64 - 8U * field.size : 0;
    return (int64_t)(field_get(structure, field) << unused_bits) >> unused_bits;
}

/* A field of the structure at `address` in the target; 0 if either is missing or unreadable. */
static inline uint64_t field_read(struct memory *memory, uint64_t address, struct vm_field field)
{
    return address && field.size ? memory_read_integer(memory, address + field.offset, field.size) : 0;
}

static inline uint64_t field_read_static(struct memory *memory, struct vm_field field)
{
    return memory_read_integer(memory, field.offset, field.size);
}

/* The address of a part of the nmethod that was copied from `address`; 0 if this JVM has no such part. */
uint64_t part_get(struct cursor *nmethod, uint64_t address, const struct vm_part *part);

/* HotSpot's UNSIGNED5 encoding. */
uint32_t layout_take_number(const struct layout *layout, struct cursor *cursor);
