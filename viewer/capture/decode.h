/* The decoders of each kind of chunk, and what they share. Private to this folder.
 * Each returns FALSE on damage, and may first name the cause with mv_capture_refuse(). */
#pragma once

#include "common/record.h"
#include "viewer/capture/capture.h"

gboolean mv_decode_records(MvCapture *self, MtCursor *input);
gboolean mv_decode_nodes(MvCapture *self, MtCursor *input);
gboolean mv_decode_sites(MvCapture *self, MtCursor *input);
gboolean mv_decode_totals(MvCapture *self, MtCursor *input);
gboolean mv_decode_events(MvCapture *self, MtCursor *input);
gboolean mv_decode_floors(MvCapture *self, MtCursor *input);
gboolean mv_decode_history(MvCapture *self, MtCursor *input);
gboolean mv_decode_generations(MvCapture *self, MtCursor *input);
gboolean mv_decode_leaks(MvCapture *self, MtCursor *input);
gboolean mv_decode_heap_map(MvCapture *self, MtCursor *input);
gboolean mv_decode_holders(MvCapture *self, MtCursor *input);
gboolean mv_decode_pins(MvCapture *self, MtCursor *input);
gboolean mv_decode_process(MvCapture *self, const MtRecord *record);
gboolean mv_decode_state(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_thread(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_limit(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_sample(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_allocator(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_scan(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_residency(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_system(MvCapture *self, MtCursor *input);

gboolean mv_decode_sample_sites(MvCapture *self, MtCursor *input);
gboolean mv_decode_samples(MvCapture *self, MtCursor *input);
gboolean mv_decode_sample_totals(MvCapture *self, MtCursor *input);
gboolean mv_decode_counts(MvCapture *self, MtCursor *input);
gboolean mv_decode_symbols(MvCapture *self, MtCursor *input);
gboolean mv_decode_perf_event(MvCapture *self, const MtRecord *record);
gboolean mv_decode_perf_counter(MvCapture *self, const MtRecord *record);
gboolean mv_decode_perf_key(MvCapture *self, const MtRecord *record);
gboolean mv_decode_perf_kernel(MvCapture *self, const MtRecord *record);

/* Reads the serial of a process, and makes sure that the process has an MvFindings. Returns NULL on
 * damage. */
MvProcess *mv_decode_owner(MvCapture *self, MtCursor *input);
/* Appends the rows that make up the rest of a holders or pins chunk. */
gboolean mv_decode_holder_rows(MvCapture *self, const MvProcess *process, MtCursor *input,
                               MvHolderRows *out);
/* Reads a row of `columns`, and keeps the first `known`, which it must have. */
gboolean mv_decode_row(MtCursor *input, guint64 columns, guint64 *out, gsize known);
/* Reads a length and as many bytes, which it keeps as text. */
gboolean mv_decode_text(MvCapture *self, MtCursor *input, const char **out);

/* Valid UTF-8 that lives as long as the capture. */
const char *mv_capture_keep_text(MvCapture *self, const MtCursor *bytes);

/* Always returns FALSE. */
gboolean mv_capture_refuse(MvCapture *self, const char *cause);

/* Charges memory or work to a budget that grows with the file's size, so that a tiny file cannot
 * cost gigabytes. Returns FALSE once the budget is used up. */
gboolean mv_capture_spend(MvCapture *self, guint64 bytes);

void mv_capture_begin_gap(MvCapture *self, guint64 tick);
/* Call the first when totals have changed any counter, and the second when they have changed the
 * heap of `process`. */
void mv_capture_list_gap(MvCapture *self, guint64 tick);
void mv_capture_note_totals(MvCapture *self, MvProcess *process, guint64 tick);
void mv_capture_end_gap(MvCapture *self, guint64 tick);
