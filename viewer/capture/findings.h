/* What the collector found out about a process: scans, residency, generations and floors.
 * A scan or a residency never changes once it is listed, and lives as long as the capture. */
#pragma once

#include "common/format.h"

#include "viewer/capture/history.h"
#include "viewer/capture/holder-rows.h"
#include <glib.h>

typedef struct {
    MtLeakClass class;
    guint32 site;
    guint32 owner_site;
    guint8 preview_bytes;
    guint8 preview[MT_MAX_PREVIEW_BYTES];
    guint64 blocks;
    guint64 bytes;
    guint64 address;
} MvLeakRow;

typedef struct {
    guint64 tick;
    guint64 cause;         /* MtScanCause, or one that a later version added. */
    const char *refusal;   /* NULL if it ran. */
    const char *shortfall; /* Why it lacked old blocks, or did not pause; or NULL. */
    guint64 pause_us;
    guint64 blocks;
    gboolean threads_ran;
    gboolean is_lower_bound; /* It did not know every block. */
    gboolean is_estimate;
    gboolean was_not_paused; /* Its uncertain blocks are those that it did not reach. */
    GArray *rows;            /* MvLeakRow */
    MvHolderRows holders;
    guint64 holders_flags; /* MT_HOLDERS_* */
    guint64 holders_tick;
    guint64 unplaced_bytes; /* They were reached, but are on none of its paths. */
} MvScan;

/* In the order of the residency record's fields. */
typedef enum {
    MV_RSS_BLOCKS,
    MV_RSS_OVERHEAD,
    MV_RSS_FREE,
    MV_RSS_MAPPINGS,
    MV_RSS_STACKS,
    MV_RSS_FILES,
    MV_RSS_PROFILER,
    MV_RSS_OTHER,
    MV_RSS_PARTS,
} MvRssPart;

typedef struct {
    guint64 number; /* Its address, divided by the size of a cell. */
    guint64 live_bytes;
} MvHeapCell;

typedef struct {
    guint64 tick;
    guint64 rss_bytes;
    guint64 heap_bytes;
    guint known_parts; /* Bit n: part n is known. */
    guint64 parts[MV_RSS_PARTS];
    gboolean can_trim; /* The allocator is one on which malloc_trim() works. */
    guint64 cell_bytes;
    GArray *cells; /* MvHeapCell, by address. */
    MvHolderRows pins;
} MvResidency;

typedef struct {
    guint32 site;
    guint64 mark_tick;
    guint64 bytes;
    guint64 blocks;
} MvGenerationRow;

/* Identifies a table that arrives in several chunks. If a gap interrupts a table, the collector
 * sends it again from its start. */
typedef struct {
    guint64 id;
    guint64 gap_count;
} MvTableKey;

typedef struct {
    GPtrArray *scans;       /* MvScan, in order. */
    GPtrArray *residencies; /* MvResidency, in order. */
    GArray *generations;    /* MvGenerationRow */
    guint64 generations_tick;
    MvHistory history;

    /* The indexer's notes: the last ids that were completed, and rows that await their record. */
    guint64 scan_id, residency_id;
    MvTableKey generations_key, pending_rows_key, pending_cells_key;
    GArray *pending_rows;
    guint64 pending_cell_bytes;
    GArray *pending_cells;
    MvTableKey pending_holders_key, pending_pins_key;
    MvHolderRows pending_holders, pending_pins;
} MvFindings;

MvFindings *mv_findings_new(void);
void mv_findings_free(MvFindings *self); /* Accepts NULL. */

/* The rows in a map of a residency's cells, which leaves out those with nothing live. */
guint mv_count_map_rows(const GArray *cells, guint64 cells_per_row);
