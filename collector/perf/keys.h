/* The values of fields that samples are grouped by, each once for all events. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/perf/source.h"
#include "common/cursor.h"

/* Returns the key of a tracepoint's record. `added` counts the keys that one event has brought:
 * past its limit, and where the record is too short, the key is 0. */
uint32_t mt_perf_key_of(const MtPerfField *field, MtCursor raw, uint32_t *added);

void mt_perf_keys_describe(MtEncoder *encoder, uint32_t since);
