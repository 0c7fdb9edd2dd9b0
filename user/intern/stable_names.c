#include "intern/stable_names.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { LONGEST_PART = 40 };

/* A part that changes: it follows the stem and the joint, and no letter or digit follows it. The stem stays.
 */
static const struct generator {
    const char *stem, *joint, *alphabet;
    size_t shortest;
    bool has_fixed_length;
} generators[] = {
    /* HotSpot's hidden classes, as it and other profilers spell them; in JDK 8 and 11, with a hash code */
    {"", "+0x", HEX, 8, false},
    {"", "/0x", HEX, 8, false},
    {"", ".0x", HEX, 8, false},
    {"$$Lambda", "$", DIGITS, 1, false},
    {"$$Lambda", "/", DIGITS, 1, false},
    {"$$Lambda", ".", DIGITS, 1, false},
    {"MH", "/", DIGITS, 4, false},
    {"MH", ".", DIGITS, 4, false},
    /* Reflection before JDK 18, and proxies */
    {"GeneratedMethodAccessor", "", DIGITS, 1, false},
    {"GeneratedConstructorAccessor", "", DIGITS, 1, false},
    {"GeneratedSerializationConstructorAccessor", "", DIGITS, 1, false},
    {"/$Proxy", "", DIGITS, 1, false},
    {".$Proxy", "", DIGITS, 1, false},
    {"jdk/proxy", "", DIGITS, 1, false},
    {"jdk.proxy", "", DIGITS, 1, false},
    /* CGLIB, and its copies in Spring, Guice and old Mockito. A second class with the same hash gets a
       counter. */
    {"CGLIB", "$$", HEX "_", 1, false},
    {"CGLIB$$FastClass", "$$", DIGITS, 1, false},
    {"CGLIB$STATICHOOK", "", DIGITS, 1, false},
    {"ByGuice", "$$", HEX "_", 1, false},
    /* Byte Buddy, and what Mockito and Hibernate make with it */
    {"$ByteBuddy", "$", DIGITS LETTERS, 8, true},
    {"$auxiliary", "$", DIGITS LETTERS, 7, false},
    {"$accessor", "$", DIGITS LETTERS, 8, true},
    {"$original", "$", DIGITS LETTERS, 8, true},
    {"$MockitoMock", "$", DIGITS LETTERS, 8, true},
    {"$MockitoMock", "$", DIGITS, 1, false},
    {"$HibernateProxy", "$", DIGITS LETTERS, 8, true},
    /* Javassist */
    {"_$$_jvst", "", HEX "_", 3, false},
    {"_$$_javassist", "_", DIGITS, 1, false},
};

/* Like strspn, but gives 0 for a span that is too long to be a part, and does not look further. */
static size_t measure_part(const char *text, const char *alphabet)
{
    size_t length = 0;

    while (length <= LONGEST_PART && text[length] && strchr(alphabet, text[length]))
        length++;
    return length <= LONGEST_PART ? length : 0;
}

/* The text that has been kept so far ends at `end`. */
static bool follows(const char *start, const char *end, const char *stem)
{
    size_t length = strlen(stem), kept = (size_t)(end - start);

    /* The start of the text stands for the separator after a package. */
    if (kept + 1 == length && strchr("/.", *stem))
        stem++, length--;
    return kept >= length && memcmp(end - length, stem, length) == 0;
}

/* CGLIB$total$3 is numbered in the order in which reflection has listed the methods. */
static size_t measure_method_number(const char *start, const char *end, const char *rest)
{
    enum { LONGEST_METHOD_NAME = 128 };
    size_t digits = *rest == '$' ? measure_part(rest + 1, DIGITS) : 0;
    const char *name = end;

    if (!digits || isalpha((unsigned char)rest[1 + digits]))
        return 0;
    while (name > start && end - name < LONGEST_METHOD_NAME && !strchr("$./", name[-1]))
        name--;
    return name < end && follows(start, name, "CGLIB$") ? 1 + digits : 0;
}

static size_t measure_java_part(const char *start, const char *end, const char *rest)
{
    /* Most characters begin no joint and no part. */
    if (!strchr("+/.$_" DIGITS, *rest) && !follows(start, end, "jvst"))
        return 0;
    for (const struct generator *each = generators; each < generators + ARRAY_LENGTH(generators); each++) {
        if (!text_starts_with(rest, each->joint) || !follows(start, end, each->stem))
            continue;
        const char *part = rest + strlen(each->joint);
        size_t length = measure_part(part, each->alphabet);
        if ((each->has_fixed_length ? length == each->shortest : length >= each->shortest) &&
            !isalnum((unsigned char)part[length]))
            return (size_t)(part - rest) + length;
    }
    return measure_method_number(start, end, rest);
}

/* Gives the length of the part that begins at `rest`, or 0. */
typedef size_t part_finder(const char *start, const char *end, const char *rest);

static void drop_parts(char *text, const char *limit, part_finder *measure)
{
    char *end = text;
    const char *rest = text;

    while (rest < limit) {
        size_t length = measure(text, end, rest);
        if (length)
            rest += length;
        else
            *end++ = *rest++;
    }
    memmove(end, rest, strlen(rest) + 1);
}

/* Nearly all names are plain, and are not worth going through. */
static bool may_be_generated(const char *text)
{
    return strchr(text, '$') || strstr(text, "Accessor") || strstr(text, "0x");
}

void stable_java_name(char *text)
{
    if (may_be_generated(text))
        drop_parts(text, text + strlen(text), measure_java_part);
}

static size_t measure_uuid(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)text[i]) : text[i] != '-')
            return 0;
    return strlen(shape);
}

/* Whether `rest` begins inside the number that ends a name such as x86_64. */
static bool is_in_machine_name(const char *start, const char *end, const char *rest)
{
    static const char *const machines[] = {"x86_64", "aarch_64", "aarch64", "amd64", "arm64"};

    for (size_t i = 0; i < ARRAY_LENGTH(machines); i++)
        for (size_t kept = 1; kept < strlen(machines[i]) && kept <= (size_t)(end - start); kept++)
            if (memcmp(end - kept, machines[i], kept) == 0 && text_starts_with(rest, machines[i] + kept))
                return true;
    return false;
}

/* File.createTempFile puts a random long right behind its prefix, as Netty's and JNA's libraries have it.
 * Other unpackers put a UUID or a hexadecimal number behind a dash. */
static size_t measure_library_part(const char *start, const char *end, const char *rest)
{
    enum { SHORTEST_RANDOM_PART = 12 };
    size_t joint = *rest == '-' || *rest == '_', length = joint ? measure_uuid(rest + 1) : 0;

    length = length ? length : measure_part(rest + joint, joint ? HEX : DIGITS);
    return length >= SHORTEST_RANDOM_PART && !isalnum((unsigned char)rest[joint + length]) &&
                   !is_in_machine_name(start, end, rest)
               ? joint + length
               : 0;
}

/* Where the name of a library ends, but for its extension; NULL if the text has none. */
static const char *find_extension(const char *text)
{
    static const char *const extensions[] = {".so", ".tmp"};

    for (size_t i = 0; i < ARRAY_LENGTH(extensions); i++)
        for (const char *at = text; (at = strstr(at, extensions[i])); at++)
            if (!isalnum((unsigned char)at[strlen(extensions[i])]))
                return at;
    return NULL;
}

void stable_library_name(char *text)
{
    const char *extension = find_extension(text);

    if (extension)
        drop_parts(text, extension, measure_library_part);
}

void stable_frame_name(char *text)
{
    /* Brackets hold the names of threads and processes, which are the user's. */
    if (find_extension(text))
        stable_library_name(text);
    else if (*text != '[')
        stable_java_name(text);
}
