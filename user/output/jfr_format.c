#include "output/jfr_format.h"

#include <zlib.h>

#include "events/table.h"

enum meaning { PLAIN, POOLED, ARRAY, TIME, DATE, DURATION, BYTES };

struct field {
    const char *name;
    enum jfr_type type;
    enum meaning meaning;
};

#define START                                                                                                \
    {                                                                                                        \
        "startTime", JFR_LONG, TIME                                                                          \
    }
#define LENGTH(name)                                                                                         \
    {                                                                                                        \
        name, JFR_LONG, DURATION                                                                             \
    }
#define TEXT(name)                                                                                           \
    {                                                                                                        \
        name, JFR_STRING, PLAIN                                                                              \
    }

/* Some readers take the fields of the types that they know by position. */
static const struct type {
    const char *name, *label;
    struct field fields[MAX_JFR_FIELDS];
} types[JFR_FIRST_SAMPLE_TYPE] = {
    [JFR_BOOLEAN] = {.name = "boolean"},
    [JFR_CHAR] = {.name = "char"},
    [JFR_FLOAT] = {.name = "float"},
    [JFR_DOUBLE] = {.name = "double"},
    [JFR_BYTE] = {.name = "byte"},
    [JFR_SHORT] = {.name = "short"},
    [JFR_INT] = {.name = "int"},
    [JFR_LONG] = {.name = "long"},
    [JFR_STRING] = {.name = "java.lang.String"},
    [JFR_CLASS] = {"java.lang.Class",
                   NULL,
                   {{"classLoader", JFR_CLASS_LOADER, POOLED},
                    {"name", JFR_SYMBOL, POOLED},
                    {"package", JFR_PACKAGE, POOLED},
                    {"modifiers", JFR_INT, PLAIN}}},
    [JFR_THREAD] = {"java.lang.Thread",
                    NULL,
                    {TEXT("osName"),
                     {"osThreadId", JFR_LONG, PLAIN},
                     TEXT("javaName"),
                     {"javaThreadId", JFR_LONG, PLAIN},
                     {"processId", JFR_LONG, PLAIN}}},
    [JFR_CLASS_LOADER] = {"jdk.types.ClassLoader",
                          NULL,
                          {{"type", JFR_CLASS, POOLED}, {"name", JFR_SYMBOL, POOLED}}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", NULL, {TEXT("description")}},
    [JFR_THREAD_STATE] = {"jdk.types.ThreadState", NULL, {TEXT("name")}},
    [JFR_STACK_TRACE] = {"jdk.types.StackTrace",
                         NULL,
                         {{"truncated", JFR_BOOLEAN, PLAIN}, {"frames", JFR_STACK_FRAME, ARRAY}}},
    [JFR_STACK_FRAME] = {"jdk.types.StackFrame",
                         NULL,
                         {{"method", JFR_METHOD, POOLED},
                          {"lineNumber", JFR_INT, PLAIN},
                          {"bytecodeIndex", JFR_INT, PLAIN},
                          {"type", JFR_FRAME_TYPE, POOLED}}},
    [JFR_METHOD] = {"jdk.types.Method",
                    NULL,
                    {{"type", JFR_CLASS, POOLED},
                     {"name", JFR_SYMBOL, POOLED},
                     {"descriptor", JFR_SYMBOL, POOLED},
                     {"modifiers", JFR_INT, PLAIN},
                     {"hidden", JFR_BOOLEAN, PLAIN}}},
    [JFR_PACKAGE] = {"jdk.types.Package", NULL, {{"name", JFR_SYMBOL, POOLED}}},
    [JFR_SYMBOL] = {"jdk.types.Symbol", NULL, {TEXT("string")}},

    [JFR_LABEL] = {"jdk.jfr.Label", NULL, {TEXT("value")}},
    [JFR_CATEGORY] = {"jdk.jfr.Category", NULL, {{"value", JFR_STRING, ARRAY}}},
    [JFR_CONTENT_TYPE] = {.name = "jdk.jfr.ContentType"},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", NULL, {TEXT("value")}},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", NULL, {TEXT("value")}},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", NULL, {TEXT("value")}},

    [JFR_ACTIVE_SETTING] = {"jdk.ActiveSetting",
                            "Setting",
                            {START, {"id", JFR_LONG, PLAIN}, TEXT("name"), TEXT("value")}},
    [JFR_JVM_INFORMATION] = {"jdk.JVMInformation",
                             "Process",
                             {START, TEXT("javaArguments"), {"pid", JFR_LONG, PLAIN}, TEXT("container")}},
    [JFR_GARBAGE_COLLECTION] = {"jdk.GarbageCollection",
                                "Garbage Collection",
                                {START,
                                 LENGTH("duration"),
                                 {"gcId", JFR_INT, PLAIN},
                                 TEXT("name"),
                                 TEXT("cause"),
                                 LENGTH("sumOfPauses"),
                                 LENGTH("longestPause")}},
    [JFR_SAFEPOINT_BEGIN] = {"jdk.SafepointBegin",
                             "Safepoint Begin",
                             {START, LENGTH("duration"), {"safepointId", JFR_LONG, PLAIN}}},
    [JFR_SAFEPOINT_END] = {"jdk.SafepointEnd",
                           "Safepoint End",
                           {START, LENGTH("duration"), {"safepointId", JFR_LONG, PLAIN}}},
    [JFR_VM_OPERATION] = {"jdk.ExecuteVMOperation",
                          "VM Operation",
                          {START,
                           LENGTH("duration"),
                           TEXT("operation"),
                           {"safepoint", JFR_BOOLEAN, PLAIN},
                           {"safepointId", JFR_LONG, PLAIN}}},
    [JFR_THROTTLING] = {"hotwalk.Throttling",
                        "CPU throttling",
                        {START, LENGTH("duration"), {"periods", JFR_LONG, PLAIN}, LENGTH("throttled")}},
};

static const struct field fields_by_value[] = {
    [JFR_VALUE_START] = {NULL, JFR_LONG, TIME},
    [JFR_VALUE_TIME_SPAN] = {NULL, JFR_LONG, DURATION},
    [JFR_VALUE_THREAD] = {NULL, JFR_THREAD, POOLED},
    [JFR_VALUE_STACK] = {NULL, JFR_STACK_TRACE, POOLED},
    [JFR_VALUE_CLASS] = {NULL, JFR_CLASS, POOLED},
    [JFR_VALUE_STATE] = {NULL, JFR_THREAD_STATE, POOLED},
    [JFR_VALUE_EVENT_NAME] = {NULL, JFR_STRING, PLAIN},
    [JFR_VALUE_SAMPLES] = {NULL, JFR_LONG, PLAIN},
    [JFR_VALUE_SAMPLES_AS_INT] = {NULL, JFR_INT, PLAIN},
    [JFR_VALUE_WEIGHT] = {NULL, JFR_LONG, PLAIN},
    [JFR_VALUE_WEIGHT_AS_TIME] = {NULL, JFR_LONG, DURATION},
    [JFR_VALUE_WEIGHT_AS_BYTES] = {NULL, JFR_LONG, BYTES},
    [JFR_VALUE_NO_STATE] = {NULL, JFR_THREAD_STATE, POOLED},
    [JFR_VALUE_NO_THREAD] = {NULL, JFR_THREAD, POOLED},
    [JFR_VALUE_NO_NUMBER] = {NULL, JFR_LONG, PLAIN},
    [JFR_VALUE_NO_TEXT] = {NULL, JFR_STRING, PLAIN},
    [JFR_VALUE_NO_DURATION] = {NULL, JFR_LONG, DURATION},
    [JFR_VALUE_NO_DATE] = {NULL, JFR_LONG, DATE},
};

uint64_t jfr_id_of(const struct jfr_event_type *type)
{
    size_t index = 0;

    while (event_table_jfr_type_at(index) != type)
        index++;
    return JFR_FIRST_SAMPLE_TYPE + index;
}

/* Seven bits at a time, but for a ninth byte, which has eight. */
void jfr_put_number(byte_list *out, uint64_t number)
{
    vector_reserve(out, out->count + 9);
    for (int i = 0; i < 8 && number > 0x7f; i++, number >>= 7)
        out->items[out->count++] = (uint8_t)(number | 0x80);
    out->items[out->count++] = (uint8_t)number;
}

void jfr_put_text(byte_list *out, const char *text)
{
    enum { UTF8 = 3 };
    size_t length = strlen(text);

    jfr_put_number(out, UTF8);
    jfr_put_number(out, length);
    vector_append(out, text, length);
}

void jfr_put_event(byte_list *out, byte_list *event)
{
    size_t size_bytes = 1;

    /* The size counts itself. */
    while ((event->count + size_bytes) >> 7 * size_bytes)
        size_bytes++;
    jfr_put_number(out, event->count + size_bytes);
    vector_append(out, event->items, event->count);
    event->count = 0;
}

/* The metadata is a tree of elements, whose names and attributes are indexes into a list of strings. */
struct tree {
    struct pool strings;
    byte_list bytes;
};

static void put_string(struct tree *tree, const char *text)
{
    jfr_put_number(&tree->bytes, pool_intern_text(&tree->strings, text) - 1);
}

/* The attributes are pairs of a name and a value. Those without a value are left out. */
static void put_element(struct tree *tree, const char *name, const char *const attributes[8],
                        size_t child_count)
{
    put_string(tree, name);
    jfr_put_number(&tree->bytes,
                   (size_t) !!attributes[1] + !!attributes[3] + !!attributes[5] + !!attributes[7]);
    for (size_t i = 0; i < 8; i++)
        if (attributes[i | 1])
            put_string(tree, attributes[i]);
    jfr_put_number(&tree->bytes, child_count);
}

static const char *id_of(struct tree *tree, enum jfr_type type)
{
    char id[16];

    snprintf(id, sizeof(id), "%u", type);
    return pool_bytes(&tree->strings, pool_intern_text(&tree->strings, id));
}

static void put_annotation(struct tree *tree, enum jfr_type type, const char *value)
{
    put_element(
        tree, "annotation",
        (const char *[8]){"class", id_of(tree, type), type == JFR_CATEGORY ? "value-0" : "value", value}, 0);
}

static void put_field(struct tree *tree, const struct field *field)
{
    static const struct {
        enum jfr_type type;
        const char *value;
    } units[] = {[TIME] = {JFR_TIMESTAMP, "TICKS"},
                 [DATE] = {JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"},
                 [DURATION] = {JFR_TIMESPAN, "TICKS"},
                 [BYTES] = {JFR_DATA_AMOUNT, "BYTES"}};
    bool has_unit = units[field->meaning].value;

    put_element(tree, "field",
                (const char *[8]){"name", field->name, "class", id_of(tree, field->type), "constantPool",
                                  field->meaning == POOLED ? "true" : NULL, "dimension",
                                  field->meaning == ARRAY ? "1" : NULL},
                1 + has_unit);
    put_annotation(tree, JFR_LABEL, field->name);
    if (has_unit)
        put_annotation(tree, units[field->meaning].type, units[field->meaning].value);
}

static void put_type(struct tree *tree, enum jfr_type id, const struct type *type)
{
    bool is_event = id >= JFR_ACTIVE_SETTING, is_unit = id >= JFR_TIMESTAMP && !is_event;
    bool is_simple = id == JFR_FRAME_TYPE || id == JFR_THREAD_STATE || id == JFR_SYMBOL;
    const char *parent = is_event          ? "jdk.jfr.Event"
                         : id >= JFR_LABEL ? "java.lang.annotation.Annotation"
                                           : NULL;
    size_t field_count = 0;

    while (type->fields[field_count].name)
        field_count++;
    put_element(tree, "class",
                (const char *[8]){"name", type->name, "id", id_of(tree, id), "superType", parent,
                                  "simpleType", is_simple ? "true" : NULL},
                field_count + (is_event ? 2 : is_unit));
    if (is_event) {
        put_annotation(tree, JFR_LABEL, type->label);
        put_annotation(tree, JFR_CATEGORY, "Profiling");
    } else if (is_unit) {
        put_annotation(tree, JFR_CONTENT_TYPE, NULL);
    }
    for (size_t i = 0; i < field_count; i++)
        put_field(tree, &type->fields[i]);
}

static void put_sample_type(struct tree *tree, const struct jfr_event_type *declared)
{
    struct type type = {.name = declared->name, .label = declared->label};

    for (size_t i = 0; declared->fields[i].name; i++) {
        type.fields[i] = fields_by_value[declared->fields[i].value];
        type.fields[i].name = declared->fields[i].name;
    }
    put_type(tree, (enum jfr_type)jfr_id_of(declared), &type);
}

void jfr_put_metadata(byte_list *out, uint64_t time)
{
    struct tree tree = {0};
    byte_list event = {0};
    size_t sample_types = 0;

    while (event_table_jfr_type_at(sample_types))
        sample_types++;
    put_element(&tree, "root", (const char *[8]){0}, 2);
    put_element(&tree, "metadata", (const char *[8]){0}, JFR_FIRST_SAMPLE_TYPE - JFR_BOOLEAN + sample_types);
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_FIRST_SAMPLE_TYPE; type++)
        put_type(&tree, type, &types[type]);
    for (size_t i = 0; i < sample_types; i++)
        put_sample_type(&tree, event_table_jfr_type_at(i));
    put_element(&tree, "region", (const char *[8]){"locale", "en_US", "gmtOffset", "0"}, 0);

    /* In files that are joined, the JDK's reader keeps the last chunk's types while this id stays the
     * same. */
    uint64_t id_of_types = crc32_z(0, tree.bytes.items, tree.bytes.count);
    const uint64_t head[] = {JFR_METADATA, time, 0, id_of_types, pool_last_id(&tree.strings)};
    for (size_t i = 0; i < ARRAY_LENGTH(head); i++)
        jfr_put_number(&event, head[i]);
    for (uint32_t id = 1; id <= pool_last_id(&tree.strings); id++)
        jfr_put_text(&event, pool_bytes(&tree.strings, id));
    vector_append(&event, tree.bytes.items, tree.bytes.count);
    jfr_put_event(out, &event);
    vector_free(&event);
    vector_free(&tree.bytes);
    pool_free(&tree.strings);
}
