#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"
#include "base/text.h"

enum { MAX_SIZE = 2000 << 20, BLOCK_SIZE = 1 << 20, SNIFFED_SIZE = 64 };

static int refuse_size(const char *name)
{
    return log_failure(EFBIG, "%s holds more than %d MiB; split it", name, MAX_SIZE >> 20);
}

static int inflate_all(struct input *input, const void *bytes, size_t size)
{
    enum { WITH_GZIP_HEADER = 16 };
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    int status = inflateInit2(&stream, MAX_WBITS + WITH_GZIP_HEADER);

    while (status == Z_OK && input->bytes.count <= MAX_SIZE) {
        vector_reserve(&input->bytes, input->bytes.count + BLOCK_SIZE);
        stream.next_out = (Bytef *)input->bytes.items + input->bytes.count;
        stream.avail_out = BLOCK_SIZE;
        status = inflate(&stream, Z_NO_FLUSH);
        input->bytes.count += BLOCK_SIZE - stream.avail_out;
        /* Compressed files may have been joined. */
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (status == Z_OK)
        return refuse_size(input->name);
    if (status != Z_STREAM_END)
        return log_failure(
            EILSEQ, "%s is damaged at offset %zu: its compressed data %s; copy or record it again",
            input->name, size - stream.avail_in, status == Z_BUF_ERROR ? "ends early" : "is invalid");
    return 0;
}

static bool begins_with(const void *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

int input_unpack(struct input *input, const char *name, const void *bytes, size_t size)
{
    *input = (struct input){.name = name};
    if (begins_with(bytes, size, "\x1f\x8b"))
        return inflate_all(input, bytes, size);
    vector_append(&input->bytes, bytes, size);
    return 0;
}

static int read_all(struct input *input, int fd)
{
    struct stat status;
    ssize_t size;

    if (fstat(fd, &status) == 0 && status.st_size > MAX_SIZE)
        return refuse_size(input->name);
    do {
        vector_reserve(&input->bytes, input->bytes.count + BLOCK_SIZE);
        size = read(fd, input->bytes.items + input->bytes.count, BLOCK_SIZE);
    } while (size > 0 && (input->bytes.count += (size_t)size) <= MAX_SIZE);
    int error = errno;
    if (size < 0)
        return log_failure(error, "cannot read %s: %s; name a pprof or collapsed file", input->name,
                           strerror(error));
    return size ? refuse_size(input->name) : 0;
}

int input_load(struct input *input, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC), error = errno;

    *input = (struct input){.name = is_standard ? "standard input" : path};
    if (fd < 0)
        return log_failure(error, "cannot read %s: %s; name a pprof or collapsed file", input->name,
                           strerror(error));
    error = read_all(input, fd);
    close(fd);
    if (error || !begins_with(input->bytes.items, input->bytes.count, "\x1f\x8b"))
        return error;
    struct input packed = *input;
    error = input_unpack(input, packed.name, packed.bytes.items, packed.bytes.count);
    input_free(&packed);
    return error;
}

static bool is_utf16(const struct input *input)
{
    return begins_with(input->bytes.items, input->bytes.count, "\xff\xfe");
}

/* A protobuf message is full of small tags and lengths. */
bool input_is_text(const struct input *input)
{
    for (size_t i = 0; i < input->bytes.count && i < SNIFFED_SIZE; i++)
        if ((uint8_t)input->bytes.items[i] < '\t')
            return is_utf16(input);
    return true;
}

int input_read(struct input *input, struct profile *profile)
{
    profile->facts.is_imported = true;
    /* It is no error: a recording without samples writes such a collapsed file. */
    if (!input->bytes.count)
        log_line("%s is empty, and adds no samples", input->name);
    if (begins_with(input->bytes.items, input->bytes.count, "FLR") && !input_is_text(input))
        return log_failure(
            ENOTSUP, "%s is a JFR file; hotwalk reads pprof and collapsed files, so record one of those too",
            input->name);
    if (!input_is_text(input) && input->has_two_sides)
        return log_failure(EINVAL, "%s is only one profile; try 'hotwalk diff old.pb.gz new.pb.gz'",
                           input->name);
    if (!input_is_text(input))
        return read_pprof(input, profile);
    /* What a redirection in PowerShell writes */
    if (is_utf16(input)) {
        char *text = text_from_utf16((const uint16_t *)input->bytes.items, input->bytes.count / 2);
        free(input->bytes.items);
        input->bytes.items = text;
        input->bytes.count = input->bytes.capacity = strlen(text);
    }
    return read_collapsed(input, profile);
}

void input_free(struct input *input)
{
    vector_free(&input->bytes);
}
