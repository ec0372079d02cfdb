#include "common/record.h"

#include <errno.h>

enum { TAG_END = 0, TAG_IS_BYTES = 1 };

void mt_record_begin(MtWriter *writer, unsigned type)
{
    mt_writer_varint(writer, type);
}

void mt_record_number(MtWriter *writer, unsigned field, uint64_t value)
{
    mt_writer_varint(writer, field << 1);
    mt_writer_varint(writer, value);
}

void mt_record_bytes(MtWriter *writer, unsigned field, const void *bytes, size_t size)
{
    mt_writer_varint(writer, field << 1 | TAG_IS_BYTES);
    mt_writer_varint(writer, size);
    mt_writer_bytes(writer, bytes, size);
}

void mt_record_string(MtWriter *writer, unsigned field, const char *text)
{
    mt_record_bytes(writer, field, text, strlen(text));
}

void mt_record_end(MtWriter *writer)
{
    mt_writer_varint(writer, TAG_END);
}

int mt_record_read(MtCursor *input, MtRecord *out)
{
    *out = (MtRecord){ .type = mt_cursor_varint(input) };
    for (uint64_t tag; (tag = mt_cursor_varint(input)) != TAG_END;) {
        uint64_t field = tag >> 1;
        uint64_t value = mt_cursor_varint(input);
        MtCursor bytes = mt_cursor_take(input, tag & TAG_IS_BYTES ? value : 0);
        if (field >= MT_MAX_FIELDS)
            continue;
        out->present |= 1U << field;
        if (tag & TAG_IS_BYTES)
            out->bytes[field] = bytes;
        else
            out->number[field] = value;
    }
    return input->failed ? -EBADMSG : 0;
}
