/* Reads the encodings of DWARF that MtCursor lacks. On damage they mark the cursor as failed, as
 * its own readers do. */
#pragma once

#include "common/cursor.h"

#include <glib.h>

static inline guint64 mv_cursor_fixed(MtCursor *cursor, guint64 bytes, gboolean is_big_endian)
{
    MtCursor part = mt_cursor_take(cursor, bytes);
    gsize count = mt_cursor_left(&part);
    guint64 value = 0;
    for (gsize i = 0; i < count; i++)
        value = value << 8 | part.next[is_big_endian ? i : count - 1 - i];
    return value;
}

static inline guint8 mv_cursor_byte(MtCursor *cursor)
{
    return (guint8)mv_cursor_fixed(cursor, 1, FALSE);
}

/* Signed LEB128, in two's complement. */
static inline guint64 mv_cursor_sleb128(MtCursor *cursor)
{
    guint64 value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        guint8 byte = mv_cursor_byte(cursor);
        value |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (byte & 0x40) && shift + 7 < 64 ? value | G_MAXUINT64 << (shift + 7) : value;
    }
    mt_cursor_fail(cursor);
    return 0;
}

/* Yields "" on failure. */
static inline const char *mv_cursor_string(MtCursor *cursor)
{
    gsize left = mt_cursor_left(cursor);
    const guint8 *nul = left ? memchr(cursor->next, '\0', left) : NULL;
    if (!nul) {
        mt_cursor_fail(cursor);
        return "";
    }
    return (const char *)mt_cursor_take(cursor, nul - cursor->next + 1).next;
}
