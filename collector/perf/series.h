/* The history of a sum that only rises, in bounded space. */
#pragma once

#include "collector/base/budget.h"
#include "collector/encode/encoder.h"

typedef struct {
    uint64_t tick;
    uint64_t value;
    uint32_t epoch;
} MtPerfPoint;

typedef MT_ARRAY(MtPerfPoint) MtPerfSeries;

/* The sum is now `value`, and had not risen up to `quiet_tick`. Returns whether that is news. */
bool mt_perf_series_add(MtPerfSeries *series, uint64_t quiet_tick, uint64_t value);

/* Writes a row of a counts chunk, if it has points since that epoch. */
void mt_perf_series_describe(MtEncoder *encoder, const MtPerfSeries *series, uint32_t event,
                             uint32_t process, uint32_t since);
