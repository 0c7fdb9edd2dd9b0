#include "hotspot/vm.h"

#include "base/text.h"

enum { USUAL_SYMBOL_SIZE = 160 };

struct cursor vm_copy(const struct vm *vm, uint64_t address, size_t size)
{
    uint8_t *bytes = alloc_resize(NULL, size, 1);
    bool is_read = address && memory_read(vm->memory, address, bytes, size);

    return (struct cursor){.bytes = bytes, .size = is_read ? size : 0, .overran = !is_read};
}

/* `head` is a copy of the Symbol's start, or empty. */
static char *finish_symbol(const struct vm *vm, uint64_t address, struct cursor head)
{
    const struct layout *layout = &vm->layout;
    size_t length = (uint16_t)(head.size ? field_get(&head, layout->symbol_length)
                                         : field_read(vm->memory, address, layout->symbol_length));

    if (!length)
        return NULL;
    if (layout->symbol_body.offset < head.size && length <= head.size - layout->symbol_body.offset)
        return text_from_modified_utf8(head.bytes + layout->symbol_body.offset, length);

    struct cursor body = vm_copy(vm, address + layout->symbol_body.offset, length);
    char *text = body.overran ? NULL : text_from_modified_utf8(body.bytes, length);
    vm_release(&body);
    return text;
}

bool vm_read_symbols(const struct vm *vm, const uint64_t *addresses, size_t count, char **texts)
{
    uint8_t heads[VM_MAX_SYMBOLS][USUAL_SYMBOL_SIZE];
    struct span spans[VM_MAX_SYMBOLS] = {0};

    /* The lowest bit of a pointer from a JDK 8 constant pool is a tag. */
    for (size_t i = 0; i < count; i++)
        spans[i] = (struct span){addresses[i] & ~UINT64_C(1), heads[i], USUAL_SYMBOL_SIZE, false};
    /* Reading past a short Symbol fails at the end of a mapping. */
    size_t head_size = vm->memory->read(vm->memory, spans, count) ? USUAL_SYMBOL_SIZE : 0;

    for (size_t i = 0; i < count; i++) {
        texts[i] = finish_symbol(vm, spans[i].address, (struct cursor){.bytes = heads[i], .size = head_size});
        if (!texts[i]) {
            while (i)
                free(texts[--i]);
            return false;
        }
    }
    return true;
}

bool vm_symbol_equals(const struct vm *vm, uint64_t address, const char *text)
{
    char *symbol;

    if (field_read(vm->memory, address, vm->layout.symbol_length) != strlen(text) ||
        !vm_read_symbols(vm, &address, 1, &symbol))
        return false;
    bool equals = strcmp(symbol, text) == 0;
    free(symbol);
    return equals;
}
