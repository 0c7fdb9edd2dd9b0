#include "hotspot/methods.h"

#include "base/text.h"
#include "intern/stable_names.h"

/* A line takes at most 7 bytes of the table, and there is rarely more than one for each bytecode. */
enum { LINE_BYTES_PER_BYTECODE = 7, LINE_TABLE_SLACK = 64 };

typedef VECTOR(struct line_start) line_list;

static int32_t take_signed(const struct layout *layout, struct cursor *table)
{
    uint32_t number = layout_take_number(layout, table);
    return (int32_t)(number >> 1 ^ -(number & 1));
}

static void decode_lines(const struct layout *layout, struct cursor *table, line_list *lines)
{
    enum { LONG_FORM = 0xff };
    struct line_start start = {0};

    for (uint64_t byte; (byte = cursor_take(table, 1));) {
        start.bci += (uint16_t)(byte == LONG_FORM ? take_signed(layout, table) : (int32_t)(byte >> 3));
        start.line += (uint16_t)(byte == LONG_FORM ? take_signed(layout, table) : (int32_t)(byte & 7));
        if (!table->overran)
            vector_push(lines, start);
    }
}

struct method_names {
    uint64_t pool, holder, name, signature;
    uint16_t access, source_file_index;
    bool is_hidden;
};

static function_id intern_function(const struct vm *vm, struct method_names *names)
{
    enum { CLASS, NAME, SIGNATURE, SOURCE_FILE, ACCESS_NATIVE = 0x100, ACCESS_SYNTHETIC = 0x1000 };
    const struct layout *layout = &vm->layout;
    uint64_t symbols[VM_MAX_SYMBOLS] = {0, names->name, names->signature};
    char *texts[VM_MAX_SYMBOLS] = {0};
    function_id function = 0;

    if (!layout->pool_source_file.size)
        names->source_file_index = (uint16_t)field_read(vm->memory, names->holder, layout->class_source_file);
    /* A method handle's linker has a pool of three slots, but the index of its class's pool. */
    bool is_linker = names->access & ACCESS_NATIVE && names->access & ACCESS_SYNTHETIC;
    size_t count = names->source_file_index && !is_linker ? SOURCE_FILE + 1 : SOURCE_FILE;
    struct span spans[] = {
        {names->holder + layout->class_name.offset, &symbols[CLASS], 8, false},
        {vm_pool_slot(vm, names->pool, names->source_file_index), &symbols[SOURCE_FILE], 8, false}};
    /* In an older version of a redefined class, the index of the source file may lead anywhere. */
    if ((!vm->memory->read(vm->memory, spans, count > SOURCE_FILE ? 2 : 1) &&
         !vm->memory->read(vm->memory, spans, 1)) ||
        (!vm_read_symbols(vm, symbols, count, texts) &&
         !vm_read_symbols(vm, symbols, count = SOURCE_FILE, texts)))
        return 0;
    for (size_t i = 0; i < count; i++)
        stable_java_name(texts[i]);
    if (texts[SIGNATURE][0] == '(')
        function = names_java_method(vm->names, texts[CLASS], texts[NAME], texts[SIGNATURE],
                                     count > SOURCE_FILE ? texts[SOURCE_FILE] : "",
                                     (names->access & ACCESS_NATIVE ? FUNCTION_NATIVE : 0) |
                                         (names->is_hidden ? FUNCTION_HIDDEN : 0));
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    return function;
}

/* The line table follows the bytecodes, which follow the ConstMethod. Its length is not stored. */
static size_t line_table_bound(const struct layout *layout, struct cursor *constant, uint64_t bytecode_size)
{
    uint64_t rest = field_get(constant, layout->constant_words) * 8 - layout->constant_size - bytecode_size;
    uint64_t bound = bytecode_size * LINE_BYTES_PER_BYTECODE + LINE_TABLE_SLACK;

    if (!(field_get(constant, layout->constant_flags) & layout->has_line_table))
        return 0;
    return rest < bound ? rest : bound;
}

static struct method *read_method(const struct methods *methods, uint64_t address)
{
    const struct vm *vm = methods->vm;
    const struct layout *layout = &vm->layout;
    uint64_t constant_address = address % 8 ? 0 : field_read(vm->memory, address, layout->method_constant);
    struct cursor constant = vm_copy(vm, constant_address, layout->constant_size);
    uint64_t pool = field_get(&constant, layout->constant_pool);
    struct method_names names = {.pool = pool};
    struct method head = {.bytecodes = constant_address + layout->constant_size,
                          .bytecode_size = (uint16_t)field_get(&constant, layout->constant_code_size)};
    size_t table_size = line_table_bound(layout, &constant, head.bytecode_size);
    uint8_t *table = alloc_resize(NULL, table_size, 1);
    uint8_t flags = 0;
    struct span spans[] = {
        {address + layout->method_flags.offset, &flags, layout->method_flags.size ? 1 : 0, false},
        {pool + layout->pool_holder.offset, &names.holder, 8, false},
        {pool + layout->pool_source_file.offset, &names.source_file_index,
         layout->pool_source_file.size ? 2 : 0, false},
        {address + layout->method_access.offset, &names.access, 2, false},
        {pool + layout->pool_cache.offset, &head.pool_cache, 8, false},
        {vm_pool_slot(vm, pool, field_get(&constant, layout->constant_name)), &names.name, 8, false},
        {vm_pool_slot(vm, pool, field_get(&constant, layout->constant_signature)), &names.signature, 8,
         false},
        {head.bytecodes + head.bytecode_size, table, table_size, false},
    };
    struct method *method = NULL;

    bool is_read = !constant.overran && vm->memory->read(vm->memory, spans, ARRAY_LENGTH(spans));
    names.is_hidden = (layout->method_flags.size ? flags : field_get(&constant, layout->constant_flags)) &
                      layout->is_hidden;
    if (is_read && (head.function = intern_function(vm, &names))) {
        line_list lines = {0};
        if (methods->note_class)
            methods->note_class(
                methods->context, names.holder,
                names_get_string(vm->names, names_get_function(vm->names, head.function)->owner));
        decode_lines(layout, &(struct cursor){.bytes = table, .size = table_size}, &lines);
        head.line_count = lines.count;
        method = alloc_zeroed(1, sizeof(head) + lines.count * sizeof(*lines.items));
        *method = head;
        for (size_t i = 0; i < lines.count; i++)
            method->lines[i] = lines.items[i];
        vector_free(&lines);
    }
    free(table);
    vm_release(&constant);
    return method;
}

static void free_method(void *method)
{
    if (method) {
        free(((struct method *)method)->interpreted_frames);
        free(((struct method *)method)->bytecode_kinds);
    }
    free(method);
}

static bool is_same(const struct method *a, const struct method *b)
{
    return a->function == b->function && a->bytecodes == b->bytecodes && a->pool_cache == b->pool_cache &&
           a->bytecode_size == b->bytecode_size && a->line_count == b->line_count &&
           memcmp(a->lines, b->lines, a->line_count * sizeof(*a->lines)) == 0;
}

static struct method *reread(struct methods *methods, uint64_t address, struct method *cached)
{
    struct method *method = read_method(methods, address);

    /* Once the process has exited, a cached method cannot be confirmed, but it has not been replaced
     * either. */
    if (!method && methods->vm->memory->is_gone)
        return NULL;
    if (cached && method && is_same(cached, method)) {
        free_method(method);
        epochs_note_unchanged(methods->epochs, &cached->freshness);
        return cached;
    }
    if (cached) {
        free_method(map_remove(&methods->by_address, address));
        epochs_note_replaced(methods->epochs);
    }
    if (method) {
        epochs_note_new(methods->epochs, &method->freshness);
        map_put(&methods->by_address, address, method);
    }
    return method;
}

struct method *methods_find(struct methods *methods, uint64_t address)
{
    struct method *method = map_get(&methods->by_address, address);

    if (!method || !epochs_is_fresh(methods->epochs, &method->freshness, LIFETIME_CLASS))
        method = reread(methods, address, method);
    if (method)
        epochs_use(methods->epochs, &method->freshness, LIFETIME_CLASS);
    return method;
}

/* Returns a number past the bytecodes for a pointer outside them. */
static uint64_t saved_bci(const struct method *method, uint64_t bcp)
{
    /* Native methods have no bcp, and JDK 8 stores the index itself during a collection. */
    return bcp <= UINT16_MAX ? bcp : bcp - method->bytecodes;
}

static bool agrees(const struct method *method, const struct interpreted_frame *frame, bool is_youngest)
{
    /* When it starts OSR, JDK 8 saves another pointer as the bcp. */
    return method->pool_cache == frame->pool_cache &&
           (is_youngest || saved_bci(method, frame->bcp) <= method->bytecode_size);
}

frame_id methods_find_interpreted(struct methods *methods, const struct interpreted_frame *frame,
                                  bool is_youngest, uint64_t bcp_register)
{
    struct method *method = methods_find(methods, frame->method);

    /* Redefinition gives an unchanged method a new constant pool. */
    if (method && !agrees(method, frame, is_youngest) &&
        method->freshness.last_read_at < methods->epochs->sample->time) {
        method->freshness.generation = 0;
        method = methods_find(methods, frame->method);
    }
    if (!method || !agrees(method, frame, is_youngest))
        return 0;

    /* The frame's slot is only written before calls. */
    uint64_t bci = bcp_register - method->bytecodes;
    if (bci >= method->bytecode_size)
        bci = saved_bci(method, frame->bcp);
    if (bci > method->bytecode_size)
        return names_frame(methods->vm->names, method->function, FRAME_INTERPRETED, 0);
    if (!method->interpreted_frames)
        method->interpreted_frames = alloc_zeroed(method->bytecode_size + 1, sizeof(frame_id));
    if (!method->interpreted_frames[bci])
        method->interpreted_frames[bci] = names_frame(methods->vm->names, method->function, FRAME_INTERPRETED,
                                                      method_line(method, (int32_t)bci));
    return method->interpreted_frames[bci];
}

void methods_free(struct methods *methods)
{
    map_clear(&methods->by_address, free_method);
}

/* As the JVM does it: the first entry at the index, or else the last of the nearest ones before it. */
uint16_t method_line(const struct method *method, int32_t bci)
{
    struct line_start best = {0};

    bci = bci < 0 ? 0 : bci; /* -1 is the entry of a synchronized method */
    for (const struct line_start *start = method->lines; start < method->lines + method->line_count;
         start++) {
        if (start->bci == bci)
            return start->line;
        if (start->bci < bci && start->bci >= best.bci)
            best = *start;
    }
    return best.line;
}
