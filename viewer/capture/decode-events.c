/* Applies a chunk of events to the processes' ledgers, and adds it to the open slice. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

static guint64 find_first_tick(const MtCursor *input)
{
    MvEventReader reader = { .input = *input };
    MvEvent event;
    while (mv_event_read(&reader, &event)) {
        if (event.type != MT_EVENT_TICK && event.type != MT_EVENT_PROCESS)
            break;
    }
    return MIN(reader.tick, MV_MAX_TICK);
}

static inline void raise_high(guint64 *high, const MvLedger *ledger)
{
    if ((gint64)ledger->heap_bytes > (gint64)*high)
        *high = ledger->heap_bytes;
}

static inline void apply(MvSlices *slices, MvProcess *process, const MvEvent *event, guint64 tick)
{
    mv_slices_touch(slices, process, event->operand);
    mv_event_apply(event, tick, &process->ledger, &process->ledger.accounts[event->operand]);
    process->last_change_tick = tick;

    guint64 birth_tick = mv_event_birth(event, tick, process->info.start_tick);
    if (birth_tick < slices->old_limit) {
        guint64 sign = mv_event_adds(event) ? 1 : G_MAXUINT64;
        MvOldBlocks blocks = { process->index, event->operand, birth_tick, sign * event->bytes,
                               sign * event->blocks };
        mv_slices_add_old_blocks(slices, &blocks);
    }
}

static gboolean read_events(MvCapture *self, const MtCursor *input, MvEventChunk *chunk)
{
    MvEventReader reader = { .input = *input };
    MvProcess *process = NULL;
    guint64 *high = NULL;
    MvBatch batch = { 0 };
    for (guint count; (count = mv_batch_read(&batch, &reader, MV_BATCH_EVENTS));) {
        for (const MvEvent *event = batch.events; count; count--, event++, chunk->event_count++) {
            if (event->type == MT_EVENT_TICK) {
                chunk->last_tick = MAX(chunk->floor_tick, event->operand);
                continue;
            }
            if (event->type == MT_EVENT_PROCESS) {
                process = mv_capture_get_process(self, event->operand);
                if (!process)
                    return FALSE;
                high = mv_slices_high(self->slices, process);
            } else if (process && event->operand < process->ledger.site_count) {
                mv_batch_fetch_ahead(event, process->ledger.accounts, sizeof(MvAccount));
                apply(self->slices, process, event, chunk->last_tick);
            } else {
                return FALSE;
            }
            raise_high(high, &process->ledger);
        }
    }
    return !reader.input.failed;
}

gboolean mv_decode_events(MvCapture *self, MtCursor *input)
{
    MvSlices *slices = self->slices;
    MvSlice *slice = mv_slices_open(slices, find_first_tick(input));
    MvEventChunk chunk = { self->offset, .floor_tick = slices->tick, .last_tick = slices->tick };
    gboolean is_sound = read_events(self, input, &chunk);

    g_array_append_val(slices->chunks, chunk);
    slice->chunk_count++;
    slice->last_tick = slices->tick = chunk.last_tick;
    slices->event_count += chunk.event_count;
    self->last_tick = MAX(self->last_tick, chunk.last_tick);
    if (mv_slices_is_full(slices))
        mv_slices_close(slices, self->processes);
    return is_sound;
}
