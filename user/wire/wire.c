#include "wire/wire.h"

#include <zlib.h>

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

void *wire_new_list(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **list = arena_alloc(arena, count, sizeof(*list));

    for (size_t i = 0; i < count; i++)
        list[i] = wire_new(arena, type);
    return list;
}

byte_list wire_pack(const void *message)
{
    byte_list bytes = {0};

    vector_reserve(&bytes, protobuf_c_message_get_packed_size(message));
    bytes.count = protobuf_c_message_pack(message, bytes.items);
    return bytes;
}

byte_list wire_gzip(byte_list bytes)
{
    enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = bytes.items, .avail_in = (uInt)bytes.count};
    byte_list compressed = {0};

    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY))
        abort();
    stream.avail_out = (uInt)deflateBound(&stream, bytes.count);
    stream.next_out = vector_reserve(&compressed, stream.avail_out);
    deflate(&stream, Z_FINISH);
    compressed.capacity = compressed.count = stream.total_out;
    compressed.items = alloc_resize(compressed.items, compressed.count, 1);
    deflateEnd(&stream);
    vector_free(&bytes);
    return compressed;
}

void wire_write(FILE *stream, byte_list bytes)
{
    fwrite(bytes.items, 1, bytes.count, stream);
    vector_free(&bytes);
}
