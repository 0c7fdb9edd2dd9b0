#include "hotspot/perf_data.h"

enum { MAX_PERF_DATA = 4 << 20 };

void perf_data_locate(const struct vm *vm, const char *const *names, size_t count, uint64_t *addresses)
{
    const struct layout *layout = &vm->layout;
    uint64_t start = field_read_static(vm->memory, layout->perf_data);
    uint64_t size = field_read(vm->memory, start, layout->perf_used);
    struct cursor data = vm_copy(vm, start, size <= MAX_PERF_DATA ? size : 0);

    for (uint64_t at = field_get(&data, layout->perf_first_entry); at < data.size;) {
        struct cursor entry = {.bytes = data.bytes + at, .size = data.size - at};
        uint64_t name = field_get(&entry, layout->perf_entry_name);
        for (size_t i = 0; i < count; i++)
            if (name < entry.size && strlen(names[i]) < entry.size - name &&
                memcmp(entry.bytes + name, names[i], strlen(names[i]) + 1) == 0)
                addresses[i] = start + at + field_get(&entry, layout->perf_entry_data);
        uint64_t length = field_get(&entry, layout->perf_entry_length);
        at = length && length < entry.size ? at + length : data.size;
    }
    vm_release(&data);
}
