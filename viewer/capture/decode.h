/* The decoders of each kind of chunk, and what they share. Private to this folder.
 * Each returns FALSE on damage, and may first name the cause with mv_capture_refuse(). */
#pragma once

#include "common/record.h"
#include "viewer/capture/capture.h"

gboolean mv_decode_records(MvCapture *self, MtCursor *input);
gboolean mv_decode_nodes(MvCapture *self, MtCursor *input);
gboolean mv_decode_sites(MvCapture *self, MtCursor *input);
gboolean mv_decode_totals(MvCapture *self, MtCursor *input);
gboolean mv_decode_events(MvCapture *self, const MtCursor *input);
gboolean mv_decode_floors(MvCapture *self, MtCursor *input);
gboolean mv_decode_generations(MvCapture *self, MtCursor *input);
gboolean mv_decode_leaks(MvCapture *self, MtCursor *input);
gboolean mv_decode_heap_map(MvCapture *self, MtCursor *input);
gboolean mv_decode_scan(MvCapture *self, MvProcess *process, const MtRecord *record);
gboolean mv_decode_residency(MvCapture *self, MvProcess *process, const MtRecord *record);

/* Valid UTF-8 that lives as long as the capture. */
const char *mv_capture_keep_text(MvCapture *self, const MtCursor *bytes);

/* Always returns FALSE. */
gboolean mv_capture_refuse(MvCapture *self, const char *cause);

/* Charges memory or work to an allowance that grows with the file, which keeps a tiny file from
 * costing gigabytes. Returns FALSE once it is used up. */
gboolean mv_capture_spend(MvCapture *self, guint64 bytes);

void mv_capture_begin_gap(MvCapture *self, guint64 tick);
/* Totals have changed `process`. */
void mv_capture_note_totals(MvCapture *self, MvProcess *process, guint64 tick);
void mv_capture_end_gap(MvCapture *self, guint64 tick);
