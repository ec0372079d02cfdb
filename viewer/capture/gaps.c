/* Keeps the list of stretches for which a capture has totals but no events. */
#include "viewer/capture/decode.h"

void mv_capture_begin_gap(MvCapture *self, guint64 tick)
{
    self->gap_count++;
    if (self->in_gap)
        return;
    self->in_gap = TRUE;
    self->gap_is_listed = FALSE;
    self->gap_tick = MAX(tick, self->epochs->tick);
}

void mv_capture_note_totals(MvCapture *self, MvProcess *process, guint64 tick)
{
    if (!process->awaits_sync)
        g_ptr_array_add(self->awaiting_sync, process);
    process->awaits_sync = TRUE;
    process->last_change_tick = tick;

    /* A segment's opening totals mean something only together. Later ones are each a step. */
    MvGap *last = self->gaps->len ? &g_array_index(self->gaps, MvGap, self->gaps->len - 1) : NULL;
    if (last && self->in_gap && self->gap_is_listed) {
        if (self->in_opening_gap || last->last_tick == tick) {
            last->last_tick = tick;
            return;
        }
        self->gap_tick = last->last_tick + 1;
    }
    MvGap gap = { self->in_gap ? MIN(self->gap_tick, tick) : tick, tick };
    g_array_append_val(self->gaps, gap);
    self->gap_is_listed = TRUE;
}

/* A process that ended while the link was down may have been folded into a sum since. */
static void end_forgotten_processes(MvCapture *self)
{
    for (guint i = 0; i < self->processes->len; i++) {
        MvProcess *process = self->processes->pdata[i];
        if (process->segment != self->segment_count && process->info.end == MT_END_RUNNING) {
            process->info.end = MT_END_VANISHED;
            process->info.end_tick = self->gap_tick;
        }
    }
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
        end_forgotten_processes(self);
    self->in_gap = self->in_opening_gap = FALSE;
}
