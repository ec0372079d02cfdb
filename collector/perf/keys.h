/* The values of fields that samples are grouped by, each once for all events. */
#pragma once

#include "collector/base/budget.h"
#include "collector/base/index.h"
#include "collector/encode/encoder.h"
#include "collector/perf/source.h"
#include "collector/perf/support.h"
#include "common/cursor.h"

typedef struct {
    uint64_t number; /* For a text, where it is among the texts. */
    uint32_t hash;
    uint32_t epoch;
    uint8_t form;
    uint8_t length;
} MtPerfKey;

typedef struct {
    MT_ARRAY(MtPerfKey) all;
    MT_ARRAY(uint8_t) texts;
    MtIndex by_value;
} MtPerfKeys;

/* Returns the key of a tracepoint's record. `added` counts the keys that one event has brought:
 * past its limit, and where the record is too short, the key is 0. */
uint32_t mt_perf_key_of(MtPerf *perf, const MtPerfField *field, MtCursor raw, uint32_t *added);

void mt_perf_keys_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since);
