#include "common/chunk.h"
#include "common/crc32.h"
#include "common/record.h"
#include "tests/unit/tap.h"

#include <errno.h>

typedef struct {
    const char *name;
    const char *bytes;
    size_t size;
    uint64_t value;
    bool fails;
} VarintCase;

static const VarintCase varint_cases[] = {
    { "varint/two-bytes", "\xac\x02", 2, .value = 300 },
    { "varint/largest", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10, .value = UINT64_MAX },
    { "varint/truncated", "\xac", 1, .fails = true },
    { "varint/65-bits", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10, .fails = true },
};

static void test_varint(const VarintCase *row)
{
    MtCursor cursor = mt_cursor(row->bytes, row->size);
    CHECK(mt_cursor_varint(&cursor) == row->value);
    CHECK(cursor.failed == row->fails);
}

static void test_signed_round_trip(void)
{
    const int64_t values[] = { 0, -1, 1, 300, INT64_MIN, INT64_MAX };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        uint8_t buffer[MT_MAX_VARINT_BYTES];
        MtWriter writer = mt_writer(buffer, sizeof buffer);
        mt_writer_signed(&writer, values[i]);
        MtCursor cursor = mt_cursor(buffer, writer.size);
        CHECK(mt_cursor_signed(&cursor) == values[i]);
    }
}

static void test_crc_check_value(void)
{
    CHECK(mt_crc32(0, "123456789", 9) == 0xcbf43926);
    CHECK(mt_crc32(mt_crc32(0, "123", 3), "456789", 6) == 0xcbf43926);
}

static void test_chunk_cut_or_flipped(void)
{
    uint8_t buffer[64];
    MtWriter writer = mt_writer(buffer, sizeof buffer);
    MtChunk chunk = { MT_CHUNK_EVENTS, MT_CODEC_NONE, 5, (const uint8_t *)"hello", 5 };
    mt_chunk_write(&writer, &chunk);
    for (size_t i = 0; i < writer.size; i++) {
        MtCursor cut = mt_cursor(buffer, i);
        CHECK(mt_chunk_read(&cut, 100, &chunk) == -EAGAIN);
        buffer[i] ^= 1;
        MtCursor flipped = mt_cursor(buffer, writer.size);
        CHECK(mt_chunk_read(&flipped, 100, &chunk) == -EBADMSG);
        buffer[i] ^= 1;
    }
    MtCursor whole = mt_cursor(buffer, writer.size);
    CHECK(mt_chunk_read(&whole, 4, &chunk) == -EMSGSIZE);
    CHECK(mt_chunk_read(&whole, 5, &chunk) == 0);
    CHECK(chunk.kind == MT_CHUNK_EVENTS && memcmp(chunk.payload, "hello", 5) == 0);
}

static void test_record_skips_unknown_fields(void)
{
    uint8_t buffer[64];
    MtWriter writer = mt_writer(buffer, sizeof buffer);
    mt_record_begin(&writer, 7);
    mt_record_string(&writer, 500, "later");
    mt_record_number(&writer, 2, 42);
    mt_record_end(&writer);

    MtRecord record;
    MtCursor whole = mt_cursor(buffer, writer.size);
    CHECK(mt_record_read(&whole, &record) == 0);
    CHECK(record.type == 7 && record.number[2] == 42 && record.present == 1U << 2);
    MtCursor cut = mt_cursor(buffer, writer.size - 1);
    CHECK(mt_record_read(&cut, &record) == -EBADMSG);
}

int main(void)
{
    for (size_t i = 0; i < sizeof varint_cases / sizeof *varint_cases; i++)
        RUN(varint_cases[i].name, test_varint(&varint_cases[i]));
    RUN("varint/signed", test_signed_round_trip());
    RUN("crc/check-value", test_crc_check_value());
    RUN("chunk/cut-or-flipped", test_chunk_cut_or_flipped());
    RUN("record/unknown-fields", test_record_skips_unknown_fields());
    return tap_finish();
}
