#include "hotspot/stubs.h"

#include "base/sorted.h"

enum { MAX_STUBS = 4096, MAX_NAME = 96 };

static void add_stub(const struct vm *vm, stub_list *list, uint64_t start, uint64_t end,
                     uint64_t name_address)
{
    char name[MAX_NAME];

    if (!memory_read_text(vm->memory, name_address, name, sizeof(name)))
        name[0] = '\0';
    vector_push(list, (struct stub){start, end, pool_intern_text(&vm->names->strings, name)});
}

static const struct stub *find(stub_list *list, uint64_t pc)
{
    const struct stub *stub = vector_floor(list, pc);
    return stub && pc < stub->end ? stub : NULL;
}

static void read_codelets(struct stubs *stubs)
{
    const struct vm *vm = stubs->vm;
    const struct layout *layout = &vm->layout;
    uint64_t queue = field_read_static(vm->memory, layout->interpreter);
    uint64_t start = field_read(vm->memory, queue, layout->queue_buffer);
    uint64_t end = start + field_read(vm->memory, queue, layout->queue_end);

    if (stubs->codelets.count)
        start = stubs->codelets.items[stubs->codelets.count - 1].end;
    while (start < end && stubs->codelets.count < MAX_STUBS) {
        struct cursor header = vm_copy(vm, start, layout->codelet_size);
        uint64_t length = field_get(&header, layout->codelet_length);
        uint64_t description = field_get(&header, layout->codelet_description);
        vm_release(&header);
        if (length < layout->codelet_size)
            return;
        add_stub(vm, &stubs->codelets, start + layout->codelet_size, start + length, description);
        start += length;
    }
}

const struct stub *stubs_find_codelet(struct stubs *stubs, uint64_t pc)
{
    if (!find(&stubs->codelets, pc))
        read_codelets(stubs);
    return find(&stubs->codelets, pc);
}

/* The JVM adds to the front of its list. A StubCodeDesc begins with the next one, its group and its name. */
static void read_routines(struct stubs *stubs)
{
    enum { NAME_OFFSET = 16 };
    const struct vm *vm = stubs->vm;
    size_t range = vm->layout.stub_description_range;
    uint64_t newest = memory_read_word(vm->memory, vm->layout.stub_descriptions);

    for (uint64_t address = newest;
         address && address != stubs->newest_description && stubs->routines.count < MAX_STUBS;) {
        struct cursor copy = vm_copy(vm, address, range + 16);
        uint64_t start = cursor_take_at(&copy, range, 8), end = cursor_take(&copy, 8);
        uint64_t next = cursor_take_at(&copy, 0, 8);
        if (!end && address == newest) /* still being generated */
            newest = next;
        else
            add_stub(vm, &stubs->routines, start, end, cursor_take_at(&copy, NAME_OFFSET, 8));
        vm_release(&copy);
        address = next;
    }
    stubs->newest_description = newest;
    vector_sort(&stubs->routines, sorted_compare);
}

enum { LONGEST_STUB = 320 };

/* HotSpot's VtableStub, the header of a vtable or itable stub. */
struct vtable_stub {
    uint64_t next;
    int16_t index, abstract_method_offset, null_pointer_offset;
    uint8_t is_vtable, padding;
};

static bool is_plausible_vtable_stub(const struct vtable_stub *header, uint64_t pc)
{
    uint64_t distance = header->next > pc ? header->next - pc : pc - header->next;

    return (!header->next || distance <= INT32_MAX) && header->index >= 0 && header->is_vtable <= 1 &&
           header->null_pointer_offset >= 0 && header->null_pointer_offset < header->abstract_method_offset &&
           header->abstract_method_offset < LONGEST_STUB;
}

/* Dispatch stubs lie end to end, each behind a VtableStub that tells its kind. Nothing lists them without
 * symbols, so the nearest bytes that can be such a header are taken for it. */
static const char *dispatch_stub_name(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    struct vtable_stub header;
    uint64_t size = pc - blob->code_start < LONGEST_STUB ? pc - blob->code_start : LONGEST_STUB;
    struct cursor before = vm_copy(vm, pc - size, size);
    const char *name = "vtable chunks";

    for (size_t back = sizeof(header); back <= before.size; back++) {
        memcpy(&header, before.bytes + before.size - back, sizeof(header));
        if (is_plausible_vtable_stub(&header, pc) &&
            back - sizeof(header) <= (size_t)header.abstract_method_offset + 8) {
            name = header.is_vtable ? "vtable stub" : "itable stub";
            break;
        }
    }
    vm_release(&before);
    return name;
}

const char *stubs_name(struct stubs *stubs, const struct blob *blob, uint64_t pc)
{
    if (blob->kind == BLOB_DISPATCH)
        return dispatch_stub_name(stubs->vm, blob, pc);
    if (!find(&stubs->routines, pc))
        read_routines(stubs);

    const struct stub *routine = find(&stubs->routines, pc);
    return names_get_string(stubs->vm->names, routine && routine->name ? routine->name : blob->name);
}

void stubs_free(struct stubs *stubs)
{
    vector_free(&stubs->codelets);
    vector_free(&stubs->routines);
}
