/* What the latest scans of a process found. They outlive it. */
#pragma once

#include "collector/model/holders.h"

typedef struct {
    uint32_t id; /* 0: there is none. */
    uint32_t epoch;
    uint64_t tick;
    MtScanCause cause;
    uint32_t flags;
    bool had_one_thread;
    uint64_t heap_bytes;
    uint64_t pause_us;
    uint64_t blocks;
    uint64_t root_bytes;
    char refusal[192];
    char shortfall[192]; /* Why it could not list the blocks that no hook saw, or not pause. */
    MtTally leaks;       /* The kind is an MtLeakClass, and the detail the owner's site. */
    MT_ARRAY(MtPreview) previews; /* One for each row, or none. */
    MtTally cycles;               /* Rows of MT_ROW_CYCLE. */
    MtHolders holders;
} MtScanResult;

typedef struct {
    uint64_t number;
    uint64_t live_bytes;
} MtHeapCell;

enum { MT_RESIDENCY_PARTS = MT_RESIDENCY_OTHER - MT_RESIDENCY_BLOCKS + 1 };

typedef struct {
    uint32_t id; /* 0: there is none. */
    uint32_t epoch;
    uint64_t tick;
    uint64_t rss_bytes;
    uint64_t heap_bytes;
    bool has_parts;
    uint64_t parts[MT_RESIDENCY_PARTS]; /* In the order of the record's fields. */
    uint64_t cell_bytes;
    MT_ARRAY(MtHeapCell) cells;
    MtTally pins; /* Rows of MT_ROW_PIN. */
} MtResidency;

typedef struct {
    uint32_t count;
    uint32_t abandoned_in_a_row; /* For the length of the pause. */
    MtScanResult finished;
    MtScanResult refused; /* If that came later. */
    MtResidency residency;
} MtScans;

static inline void mt_scan_result_clear(MtScanResult *result)
{
    mt_tally_clear(&result->leaks);
    mt_array_clear(&result->previews);
    mt_tally_clear(&result->cycles);
    mt_holders_clear(&result->holders);
    result->id = 0;
}

static inline void mt_residency_clear(MtResidency *residency)
{
    mt_array_clear(&residency->cells);
    mt_tally_clear(&residency->pins);
}

/* Whether the site holds or pins so much that it keeps its stack where lighter ones are summed. */
static inline bool mt_scans_need_site(const MtScans *scans, uint32_t site, uint64_t light_bytes)
{
    for (uint32_t i = 0; i < scans->residency.pins.rows.count; i++) {
        const MtTallyRow *pin = &scans->residency.pins.rows.items[i];
        if (pin->site == site && pin->bytes >= light_bytes)
            return true;
    }
    return mt_holders_need_site(&scans->finished.holders, site, light_bytes);
}
