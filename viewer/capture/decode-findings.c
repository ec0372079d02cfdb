/* Decodes generations and the results of scans. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

enum { FINDINGS_BYTES = 1536, TABLE_OVERHEAD_BYTES = 256 };

/* NULL once the allowance is used up. */
static MvFindings *get_findings(MvCapture *self, MvProcess *process)
{
    if (!process->findings && mv_capture_spend(self, FINDINGS_BYTES))
        process->findings = mv_findings_new();
    return process->findings;
}

MvProcess *mv_decode_owner(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_capture_get_process(self, mt_cursor_varint(input));
    return process && get_findings(self, process) ? process : NULL;
}

/* Empties `rows` unless they are the earlier part of table `id`. */
static void continue_table(const MvCapture *self, MvTableKey *key, guint64 id, GArray *rows)
{
    if (key->id != id || key->gap_count != self->gap_count)
        g_array_set_size(rows, 0);
    *key = (MvTableKey){ id, self->gap_count };
}

gboolean mv_decode_generations(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    guint64 tick = mt_cursor_varint(input);
    if (!process || input->failed || tick > MV_MAX_TICK)
        return FALSE;
    MvFindings *findings = process->findings;
    if (process->is_ignored || tick < findings->generations_tick)
        return TRUE;
    findings->generations_tick = tick;
    continue_table(self, &findings->generations_key, tick, findings->generations);
    while (mt_cursor_left(input)) {
        guint64 site = mt_cursor_varint(input);
        MvGenerationRow row = { .site = site };
        row.mark_tick = mt_cursor_varint(input);
        row.bytes = mt_cursor_varint(input);
        row.blocks = mt_cursor_varint(input);
        if (input->failed || site >= process->ledger.site_count ||
            !mv_capture_spend(self, sizeof row))
            return FALSE;
        g_array_append_val(findings->generations, row);
    }
    return TRUE;
}

gboolean mv_decode_leaks(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    guint64 id = mt_cursor_varint(input);
    if (!process || input->failed)
        return FALSE;
    MvFindings *findings = process->findings;
    if (process->is_ignored || (findings->scans->len && id <= findings->scan_id))
        return TRUE;
    continue_table(self, &findings->pending_rows_key, id, findings->pending_rows);
    while (mt_cursor_left(input)) {
        guint64 class = mt_cursor_varint(input);
        guint64 site = mt_cursor_varint(input);
        guint64 owner = mt_cursor_varint(input);
        MvLeakRow row = { .site = site, .owner_site = class == MT_LEAK_INDIRECT ? owner : site };
        row.blocks = mt_cursor_varint(input);
        row.bytes = mt_cursor_varint(input);
        row.address = mt_cursor_varint(input);
        MtCursor preview = mt_cursor_take(input, mt_cursor_varint(input));
        if (input->failed || mt_cursor_left(&preview) > MT_MAX_PREVIEW_BYTES ||
            MAX(site, class == MT_LEAK_INDIRECT ? owner : 0) >= process->ledger.site_count ||
            !mv_capture_spend(self, sizeof row))
            return FALSE;
        if (class > MT_LEAK_INTERIOR)
            continue;
        row.class = class;
        row.preview_bytes = mt_cursor_left(&preview);
        memcpy(row.preview, preview.next, row.preview_bytes);
        g_array_append_val(findings->pending_rows, row);
    }
    return TRUE;
}

gboolean mv_decode_heap_map(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    guint64 id = mt_cursor_varint(input);
    guint64 cell_bytes = mt_cursor_varint(input);
    if (!process || input->failed || !cell_bytes)
        return FALSE;
    MvFindings *findings = process->findings;
    if (process->is_ignored || (findings->residencies->len && id <= findings->residency_id))
        return TRUE;
    GArray *cells = findings->pending_cells;
    continue_table(self, &findings->pending_cells_key, id, cells);
    if (cells->len && cell_bytes != findings->pending_cell_bytes)
        return FALSE;
    findings->pending_cell_bytes = cell_bytes;
    for (MvHeapCell cell = { 0 }; mt_cursor_left(input);) {
        cell.number += mt_cursor_varint(input);
        cell.live_bytes = mt_cursor_varint(input);
        if (input->failed || cell.number >= G_MAXUINT64 / cell_bytes ||
            !mv_capture_spend(self, sizeof cell))
            return FALSE;
        g_array_append_val(cells, cell);
    }
    return TRUE;
}

static MvHolderRows take_holder_rows(MvHolderRows *pending)
{
    MvHolderRows rows = *pending;
    *pending = mv_holder_rows_new();
    return rows;
}

static MvHolderRows *continue_holders(const MvCapture *self, MvTableKey *key, guint64 id,
                                      MvHolderRows *rows)
{
    continue_table(self, &(MvTableKey){ key->id, key->gap_count }, id, rows->sums);
    continue_table(self, &(MvTableKey){ key->id, key->gap_count }, id, rows->examples);
    continue_table(self, key, id, rows->steps);
    return rows;
}

gboolean mv_decode_holders(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    guint64 id = mt_cursor_varint(input);
    if (!process || input->failed)
        return FALSE;
    MvFindings *findings = process->findings;
    return process->is_ignored || (findings->scans->len && id <= findings->scan_id) ||
           mv_decode_holder_rows(self, process, input,
                                 continue_holders(self, &findings->pending_holders_key, id,
                                                  &findings->pending_holders));
}

gboolean mv_decode_pins(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    guint64 id = mt_cursor_varint(input);
    if (!process || input->failed)
        return FALSE;
    MvFindings *findings = process->findings;
    return process->is_ignored || (findings->residencies->len && id <= findings->residency_id) ||
           mv_decode_holder_rows(
               self, process, input,
               continue_holders(self, &findings->pending_pins_key, id, &findings->pending_pins));
}

static GArray *take_rows(GArray **pending)
{
    GArray *rows = *pending;
    *pending = g_array_new(FALSE, FALSE, g_array_get_element_size(rows));
    return rows;
}

gboolean mv_decode_allocator(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    guint64 site = record->number[MT_ALLOCATOR_FIELD_SITE];
    guint64 function = record->number[MT_ALLOCATOR_FIELD_FUNCTION];
    if (site < process->ledger.site_count && function < MT_ALLOCATORS)
        mv_nodes_set_allocator(self->nodes, process->sites[site].node, function);
    return TRUE;
}

gboolean mv_decode_scan(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    MvFindings *findings = get_findings(self, process);
    guint64 id = record->number[MT_SCAN_ID];
    if (!findings || !mv_capture_spend(self, sizeof(MvScan) + TABLE_OVERHEAD_BYTES))
        return FALSE;
    if (findings->scans->len && id <= findings->scan_id)
        return TRUE;
    continue_table(self, &findings->pending_rows_key, id, findings->pending_rows);
    const MtCursor *refusal = &record->bytes[MT_SCAN_REFUSAL];
    const MtCursor *shortfall = &record->bytes[MT_SCAN_SHORTFALL];
    MvScan *scan = g_new(MvScan, 1);
    *scan = (MvScan){
        .tick = record->number[MT_SCAN_TICK],
        .cause = record->number[MT_SCAN_CAUSE],
        .refusal = mt_cursor_left(refusal) ? mv_capture_keep_text(self, refusal) : NULL,
        .shortfall = mt_cursor_left(shortfall) ? mv_capture_keep_text(self, shortfall) : NULL,
        .pause_us = record->number[MT_SCAN_PAUSE_US],
        .blocks = record->number[MT_SCAN_BLOCKS],
        .threads_ran = (record->number[MT_SCAN_FLAGS] & MT_SCAN_FLAG_THREADS_RAN) != 0,
        .is_lower_bound = (record->number[MT_SCAN_FLAGS] & MT_SCAN_FLAG_LOWER_BOUND) != 0,
        .is_estimate = (record->number[MT_SCAN_FLAGS] & MT_SCAN_FLAG_ESTIMATE) != 0,
        .was_not_paused = (record->number[MT_SCAN_FLAGS] & MT_SCAN_FLAG_NOT_PAUSED) != 0,
        .rows = take_rows(&findings->pending_rows),
        .holders = take_holder_rows(
            continue_holders(self, &findings->pending_holders_key, id, &findings->pending_holders)),
        .holders_flags = record->number[MT_SCAN_HOLDERS_FLAGS],
        .holders_tick = MIN(record->number[MT_SCAN_HOLDERS_TICK], MV_MAX_TICK),
        .unplaced_bytes = record->number[MT_SCAN_UNPLACED_BYTES],
    };
    g_ptr_array_add(findings->scans, scan);
    findings->scan_id = id;
    return TRUE;
}

static int compare_cells(gconstpointer a, gconstpointer b)
{
    const MvHeapCell *left = a, *right = b;
    return (left->number > right->number) - (left->number < right->number);
}

gboolean mv_decode_residency(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    MvFindings *findings = get_findings(self, process);
    guint64 id = record->number[MT_RESIDENCY_ID];
    if (!findings || !mv_capture_spend(self, sizeof(MvResidency) + TABLE_OVERHEAD_BYTES))
        return FALSE;
    if (findings->residencies->len && id <= findings->residency_id)
        return TRUE;
    continue_table(self, &findings->pending_cells_key, id, findings->pending_cells);
    MvResidency *residency = g_new(MvResidency, 1);
    *residency = (MvResidency){
        .can_trim = process->info.has_glibc_malloc,
        .tick = record->number[MT_RESIDENCY_TICK],
        .rss_bytes = record->number[MT_RESIDENCY_RSS_BYTES],
        .heap_bytes = record->number[MT_RESIDENCY_HEAP_BYTES],
        .cell_bytes = findings->pending_cell_bytes,
        .cells = take_rows(&findings->pending_cells),
        .pins = take_holder_rows(
            continue_holders(self, &findings->pending_pins_key, id, &findings->pending_pins)),
    };
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        residency->parts[part] = record->number[MT_RESIDENCY_BLOCKS + part];
        residency->known_parts |= (guint)mt_record_has(record, MT_RESIDENCY_BLOCKS + part) << part;
    }
    g_array_sort(residency->cells, compare_cells);
    g_ptr_array_add(findings->residencies, residency);
    findings->residency_id = id;
    return TRUE;
}
