#include "output/dictionary.h"

#include "base/text.h"

struct listed_frame {
    uint32_t function, mapping;
    uint32_t location; /* of this frame by itself */
};

string_id dictionary_string(struct dictionary *dictionary, const char *text)
{
    char *printable = text_printable(text, strlen(text), "");
    string_id id = pool_intern_text(&dictionary->strings, printable);

    free(printable);
    return id;
}

/* pprof rewrites a name that equals the system's, so that is left out unless it says more. */
static string_id system_name_of(struct dictionary *dictionary, const struct function *function,
                                const char *name)
{
    const struct names *names = &dictionary->view->profile->names;
    const char *signature = names_get_string(names, function->signature),
               *raw = names_get_string(names, function->name);

    if (*signature != '(')
        return text_starts_with(raw, "_Z") && strcmp(raw, name) != 0 ? dictionary_string(dictionary, raw) : 0;
    char *full = alloc_printf("%s%s", name, signature);
    string_id id = dictionary_string(dictionary, full);
    free(full);
    return id;
}

static struct listed_frame *list_frame(struct dictionary *dictionary, frame_id id)
{
    struct listed_frame *listed = &dictionary->listed_frames[id];

    if (listed->function)
        return listed;
    const struct names *names = &dictionary->view->profile->names;
    const struct frame *frame = names_get_frame(names, id);
    const struct function *function = names_get_function(names, frame->function);
    const char *name = view_text(dictionary->view, view_frame(dictionary->view, id)->name);
    struct listed_function entry = {
        pool_intern_text(&dictionary->strings, name), system_name_of(dictionary, function, name),
        dictionary_string(dictionary, names_get_string(names, function->source_file))};
    string_id file = dictionary_string(dictionary, frame->kind == FRAME_NATIVE && function->owner
                                                       ? names_get_string(names, function->owner)
                                                   : frame->is_inferred ? MAPPING_INFERRED
                                                                        : wire_mapping_name(frame->kind));
    listed->function = pool_intern(&dictionary->functions, &entry, sizeof(entry));
    listed->mapping = pool_intern(&dictionary->mappings, &file, sizeof(file));
    return listed;
}

static uint32_t list_location(struct dictionary *dictionary, const frame_id *frames, size_t count)
{
    struct listed_frame *outer = list_frame(dictionary, frames[count - 1]);

    if (count == 1 && outer->location)
        return outer->location;
    dictionary->draft.count = 0;
    vector_push(&dictionary->draft, outer->mapping);
    vector_push(&dictionary->draft, view_frame(dictionary->view, frames[count - 1])->kind);
    for (size_t i = 0; i < count; i++) {
        vector_push(&dictionary->draft, list_frame(dictionary, frames[i])->function);
        vector_push(&dictionary->draft, view_frame(dictionary->view, frames[i])->line);
    }
    uint32_t location = pool_intern(&dictionary->locations, dictionary->draft.items,
                                    dictionary->draft.count * sizeof(uint32_t));
    outer->location = count == 1 ? location : outer->location;
    return location;
}

static bool shares_location(const struct dictionary *dictionary, frame_id callee, frame_id caller)
{
    const struct names *names = &dictionary->view->profile->names;
    const struct frame *frame = names_get_frame(names, callee);

    return frame->kind == FRAME_INLINED && frame->is_inferred == names_get_frame(names, caller)->is_inferred;
}

bool dictionary_add_entry(struct dictionary *dictionary, size_t entry)
{
    const frame_list *frames = &dictionary->frames;

    if (!view_stack(dictionary->view, entry, &dictionary->frames))
        return false;
    if (!dictionary->listed_frames)
        dictionary->listed_frames = alloc_zeroed(pool_last_id(&dictionary->view->profile->names.frames) + 1,
                                                 sizeof(struct listed_frame));
    dictionary->stack.count = 0;
    for (size_t first = 0, last = 0; last < frames->count; last++) {
        if (last + 1 < frames->count &&
            shares_location(dictionary, frames->items[last], frames->items[last + 1]))
            continue;
        vector_push(&dictionary->stack, list_location(dictionary, frames->items + first, last + 1 - first));
        first = last + 1;
    }
    return true;
}

ProtobufCBinaryData *dictionary_list_strings(const struct dictionary *dictionary, struct arena *arena,
                                             size_t *count)
{
    *count = pool_last_id(&dictionary->strings) + 1;
    ProtobufCBinaryData *strings = arena_alloc(arena, *count, sizeof(*strings));

    for (string_id id = 0; id < *count; id++)
        strings[id] = (ProtobufCBinaryData){pool_size(&dictionary->strings, id),
                                            (uint8_t *)pool_bytes(&dictionary->strings, id)};
    return strings;
}

void dictionary_free(struct dictionary *dictionary)
{
    pool_free(&dictionary->strings);
    pool_free(&dictionary->mappings);
    pool_free(&dictionary->functions);
    pool_free(&dictionary->locations);
    vector_free(&dictionary->stack);
    free(dictionary->listed_frames);
    vector_free(&dictionary->frames);
    vector_free(&dictionary->draft);
}
