/* Records: a type and numbered fields. Readers skip the types and fields that they don't know,
 * which is how the format grows without a new version. */
#pragma once

#include "common/cursor.h"
#include "common/writer.h"

enum { MT_MAX_FIELDS = 32 };

/* Fields by number. One that is absent reads as zero, or as an empty string. */
typedef struct {
    uint64_t type;
    uint32_t present; /* Bit n: field n was there. */
    uint64_t number[MT_MAX_FIELDS];
    MtCursor bytes[MT_MAX_FIELDS]; /* Borrowed from the input, and not terminated. */
} MtRecord;

void mt_record_begin(MtWriter *writer, unsigned type);
void mt_record_number(MtWriter *writer, unsigned field, uint64_t value);
void mt_record_bytes(MtWriter *writer, unsigned field, const void *bytes, size_t size);
void mt_record_string(MtWriter *writer, unsigned field, const char *text);
void mt_record_end(MtWriter *writer);

/* Returns 0, or -EBADMSG if the record is cut short. */
int mt_record_read(MtCursor *input, MtRecord *out);

static inline bool mt_record_has(const MtRecord *record, unsigned field)
{
    return (record->present >> field) & 1;
}
