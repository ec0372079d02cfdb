/* Appends varints and bytes to a fixed buffer. What does not fit sets `overflowed`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MT_MAX_VARINT_BYTES = 10 };

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool overflowed;
} MtWriter;

static inline MtWriter mt_writer(void *buffer, size_t capacity)
{
    return (MtWriter){ .data = buffer, .capacity = capacity };
}

static inline size_t mt_writer_room(const MtWriter *writer)
{
    return writer->capacity - writer->size;
}

/* Unchecked, for hot loops: `out` has room for MT_MAX_VARINT_BYTES. Returns the new end. */
static inline uint8_t *mt_varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline void mt_writer_bytes(MtWriter *writer, const void *bytes, size_t size)
{
    if (size > mt_writer_room(writer)) {
        writer->overflowed = true;
    } else if (size) {
        memcpy(writer->data + writer->size, bytes, size);
        writer->size += size;
    }
}

static inline void mt_writer_varint(MtWriter *writer, uint64_t value)
{
    if (mt_writer_room(writer) >= MT_MAX_VARINT_BYTES) {
        writer->size = (size_t)(mt_varint_put(writer->data + writer->size, value) - writer->data);
        return;
    }
    uint8_t bytes[MT_MAX_VARINT_BYTES];
    mt_writer_bytes(writer, bytes, (size_t)(mt_varint_put(bytes, value) - bytes));
}

static inline void mt_writer_signed(MtWriter *writer, int64_t value)
{
    mt_writer_varint(writer, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}
