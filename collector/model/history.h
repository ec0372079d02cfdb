/* A process's memory over time, in bounded space: it thins as it ages, and keeps the highs. */
#pragma once

#include "collector/base/budget.h"

typedef struct {
    uint64_t tick;
    uint64_t heap_bytes;
    uint64_t heap_max_bytes; /* Since the previous sample. */
    uint64_t mapped_bytes;
    uint64_t rss_bytes;
    uint64_t available_bytes;
    uint32_t profiler_kib;
    uint32_t charged_kib; /* These three are each plus one, and 0 if unknown. */
    uint32_t descriptors;
    uint32_t threads;
    uint32_t epoch;
} MtSample;

enum { MT_MAX_SAMPLES = 1024 };

typedef MT_ARRAY(MtSample) MtHistory;

/* Returns whether it was kept: one that says nothing new is not. */
bool mt_history_add(MtHistory *history, const MtSample *sample);
