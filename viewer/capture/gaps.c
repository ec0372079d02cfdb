/* Keeps the list of stretches for which a capture has totals but no events. */
#include "viewer/capture/decode.h"

void mv_capture_begin_gap(MvCapture *self, guint64 tick)
{
    self->gap_count++;
    if (self->in_gap)
        return;
    self->in_gap = TRUE;
    self->gap_is_listed = FALSE;
    const MvSlices *slices = self->slices;
    self->gap_tick = MAX(tick, slices->list->len ? slices->tick : self->perf->last_tick);
}

void mv_capture_list_gap(MvCapture *self, guint64 tick)
{
    /* The totals that open a segment are consistent only once all have arrived. Each later chunk of
     * totals is consistent by itself. */
    MvGap *last = self->gaps->len ? &g_array_index(self->gaps, MvGap, self->gaps->len - 1) : NULL;
    if (last && self->in_gap && self->gap_is_listed) {
        if (self->in_opening_gap || last->last_tick >= tick) {
            last->last_tick = MAX(last->last_tick, tick);
            return;
        }
        self->gap_tick = last->last_tick + 1;
    }
    MvGap gap = { self->in_gap ? MIN(self->gap_tick, tick) : tick, tick };
    g_array_append_val(self->gaps, gap);
    self->gap_is_listed = TRUE;
}

void mv_capture_note_totals(MvCapture *self, MvProcess *process, guint64 tick)
{
    if (!process->awaits_sync)
        g_ptr_array_add(self->awaiting_sync, process);
    process->awaits_sync = TRUE;
    process->last_change_tick = tick;
    mv_capture_list_gap(self, tick);
}

/* A new segment leaves out the exited processes that the collector has merged into a sum. If the
 * sums cover more processes than were left out, the others started and ended while the link was
 * down. */
static void account_for_folding(MvCapture *self)
{
    guint64 folded = 0, known = 0;
    for (guint i = 0; i < self->processes->len; i++) {
        MvProcess *process = self->processes->pdata[i];
        gboolean is_left_out = process->segment != self->segment_count;
        folded += is_left_out ? 0 : process->latest_folded;
        known += process->latest_folded ? process->info.folded : (guint64)is_left_out;
        if (is_left_out && process->info.end == MT_END_RUNNING) {
            process->info.end = MT_END_VANISHED;
            process->info.end_tick = self->gap_tick;
        }
    }
    if (folded > known)
        self->missed_processes = MAX(self->missed_processes, folded - known);
}

void mv_capture_end_gap(MvCapture *self, guint64 tick)
{
    for (guint i = 0; i < self->awaiting_sync->len; i++) {
        MvProcess *process = self->awaiting_sync->pdata[i];
        process->awaits_sync = FALSE;
        if (!process->info.folded)
            mv_ledger_check_peak(&process->ledger, MIN(tick, process->last_change_tick));
    }
    g_ptr_array_set_size(self->awaiting_sync, 0);
    if (self->in_opening_gap && mv_capture_spend(self, self->processes->len))
        account_for_folding(self);
    self->in_gap = self->in_opening_gap = FALSE;
}
