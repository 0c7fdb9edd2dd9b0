#include "hotspot/call_targets.h"

#include "hotspot/bytecodes.h"

enum { WORD = 8, ARRAY_HEADER = 8 };

/* A constant pool entry for a method begins with the index of its class's entry. That entry is the Klass
 * itself or, in JDKs with an array of resolved classes, an index into that array. */
static uint64_t find_in_vtable(const struct vm *vm, uint64_t cache, uint64_t pool_index,
                               uint64_t vtable_index)
{
    const struct layout *layout = &vm->layout;
    uint64_t pool = field_read(vm->memory, cache, layout->cache_pool);
    uint64_t class_index = memory_read_integer(vm->memory, vm_pool_slot(vm, pool, pool_index), 2);
    uint64_t klass = memory_read_word(vm->memory, vm_pool_slot(vm, pool, class_index));

    if (layout->pool_classes.size)
        klass = memory_read_word(vm->memory, field_read(vm->memory, pool, layout->pool_classes) +
                                                 ARRAY_HEADER + WORD * (klass & UINT16_MAX));
    return pool && klass && klass % WORD == 0 && vtable_index
               ? memory_read_word(vm->memory, klass + layout->vtable_start + WORD * vtable_index)
               : 0;
}

uint64_t call_targets_find(const struct vm *vm, const struct method *caller, uint32_t bci)
{
    const struct layout *layout = &vm->layout;
    bool is_virtual = caller->bytecode_kinds[bci] == BYTECODE_VIRTUAL_CALL;
    uint64_t index = memory_read_integer(vm->memory, caller->bytecodes + bci + 1, 2), method, vtable_index;
    uint64_t entries = layout->cache_calls.size
                           ? field_read(vm->memory, caller->pool_cache, layout->cache_calls) + ARRAY_HEADER
                           : caller->pool_cache + layout->cache_size;
    struct cursor entry = vm_copy(vm, entries + index * layout->call_size, layout->call_size);

    if (layout->call_virtual.size) {
        /* One field holds a final method, or the index of any other. */
        vtable_index = field_get(&entry, layout->call_virtual);
        method = !is_virtual                 ? field_get(&entry, layout->call_method)
                 : vtable_index > UINT16_MAX ? vtable_index
                                             : 0;
    } else {
        /* No table announces the first two fields of a ResolvedMethodEntry. */
        method = cursor_take(&entry, WORD);
        vtable_index = cursor_take(&entry, 2);
    }
    uint64_t pool_index = field_get(&entry, layout->call_pool_index) & UINT16_MAX;
    vm_release(&entry);
    if (entry.overran)
        return 0;
    return method || !is_virtual ? method : find_in_vtable(vm, caller->pool_cache, pool_index, vtable_index);
}
