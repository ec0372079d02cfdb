/* Reads varints and byte strings from a bounded buffer. A read past the end, or a malformed
 * varint, sets `failed` and yields zero, so a parser checks once after a group of reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    bool failed;
} MtCursor;

static inline MtCursor mt_cursor(const void *data, size_t size)
{
    const uint8_t *start = data;
    return (MtCursor){ .next = start, .end = size ? start + size : start };
}

static inline size_t mt_cursor_left(const MtCursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline void mt_cursor_fail(MtCursor *cursor)
{
    cursor->next = cursor->end;
    cursor->failed = true;
}

static inline uint64_t mt_cursor_varint(MtCursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            if (shift == 63 && byte > 1)
                break;
            return value;
        }
    }
    mt_cursor_fail(cursor);
    return 0;
}

static inline int64_t mt_cursor_signed(MtCursor *cursor)
{
    uint64_t zigzag = mt_cursor_varint(cursor);
    return (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
}

/* Takes the next `size` bytes as a cursor of their own, which is empty on failure. */
static inline MtCursor mt_cursor_take(MtCursor *cursor, uint64_t size)
{
    if (size > mt_cursor_left(cursor)) {
        mt_cursor_fail(cursor);
        return *cursor;
    }
    MtCursor part = mt_cursor(cursor->next, (size_t)size);
    cursor->next = part.end;
    return part;
}
