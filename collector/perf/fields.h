/* The fields of a tracepoint or probe: where its `format` file says they are, and their values. */
#pragma once

#include "collector/perf/spec.h"
#include "common/cursor.h"
#include "common/perf-format.h"
#include "common/writer.h"

/* A field that the collector adds to a kprobe, with the link register. */
#define MT_LINK_FIELD "__probe_link"

typedef enum { MT_FIELD_INLINE, MT_FIELD_FROM_START, MT_FIELD_FROM_FIELD } MtFieldPlace;

typedef struct {
    uint16_t offset;
    uint16_t size;
    uint8_t form;  /* MtKeyForm */
    uint8_t place; /* MtFieldPlace. Unless inline, the field tells where its bytes are. */
    bool is_signed;
    uint8_t item_bytes; /* Of a list. */
} MtPerfField;

/* Those that go into the sample log. */
typedef struct {
    MtPerfField all[MT_PERF_MAX_FIELDS];
    uint8_t count;
    bool are_cut;         /* It has more. */
    MtPerfField function; /* For a uretprobe, the address of its function. */
    MtPerfField link;
    uint16_t description_bytes;
    uint8_t description[512]; /* Their forms and names, as the event's record has them. */
} MtPerfFields;

/* The number after `label` in the text of a `format` file, or 0. */
uint16_t mt_perf_format_number(const char *format, const char *label);

void mt_perf_fields_read(const char *format, const MtPerfSpec *spec, MtPerfFields *out);

/* Finds the field that `spec` groups by. Returns a problem. */
const char *mt_perf_field_find(const char *format, const MtPerfSpec *spec, MtPerfField *out);

/* The field's value in a record. The cursor has failed if the record is too short for it. */
MtCursor mt_perf_field_bytes(const MtPerfField *field, MtCursor raw);

/* Reads such bytes. A text ends before its first NUL. */
uint64_t mt_perf_field_number(MtCursor bytes, bool is_signed);
MtCursor mt_perf_field_text(MtCursor bytes);
