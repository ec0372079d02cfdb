/* What collector/measure keeps of a running process between its turns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t read_ms;
    uint64_t sign_of_life; /* At that reading. */
    uint64_t limits_due_ms;
    uint64_t survey_due_ms;
    uint32_t quiet_ms; /* The pause between readings while nothing happens. 0 before the first. */
    uint32_t limits_pause_ms;
    uint32_t area_count; /* In its memory map, at the latest survey. */

    uint64_t counted_shared_bytes; /* By the kernel, at the latest reading. */
    uint64_t most_shared_bytes;    /* What its shared mappings can hold, plus one. 0 is unknown. */

    /* The profiler's own memory in the process. */
    uint64_t table_bytes;
    uint64_t table_mapped_bytes;
    uint64_t private_bytes; /* All that the process had when the tables were counted. */

    bool is_emulated;
    bool reads_shared; /* The kernel sums the shared pages, so a survey need not. */
    bool wants_survey;
    bool has_pages; /* Some are booked at sites. */
} MtMeterState;
