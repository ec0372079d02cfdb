#include "viewer/analysis/replay.h"

#include "viewer/capture/events.h"

#include <glib/gi18n.h>

typedef struct {
    MvCapture *capture;
    MvRange range;
    MvReplay **replays;
    guint replay_count;
    gboolean needs_heights; /* Some replay seeks its peak, so it needs all that came before. */
    gboolean needs_ages;    /* Some process is older than the range. */
    gboolean has_entered;
} Walk;

MvReplay *mv_replay_new(const MvProcess *process, MvRange range)
{
    MvReplay *self = g_new0(MvReplay, 1);
    guint32 count = process->ledger.site_count;
    self->process = process;
    self->ledger = (MvLedger){ .accounts = g_new0(MvAccount, count), .site_count = count };
    for (guint32 site = 0; site < count; site++)
        self->ledger.accounts[site].kind = process->ledger.accounts[site].kind;
    self->carries = g_new0(MvCarry, count);
    self->seeks_peak = !mv_range_has(range, process->ledger.peak_tick);
    self->best_epoch = G_MAXUINT;
    return self;
}

void mv_replay_free(MvReplay *self)
{
    if (!self)
        return;
    g_free(self->ledger.accounts);
    g_free(self->carries);
    g_free(self);
}

static void enter_range(Walk *walk)
{
    if (walk->has_entered)
        return;
    walk->has_entered = TRUE;
    for (guint i = 0; i < walk->replay_count; i++) {
        MvReplay *replay = walk->replays[i];
        if (!replay)
            continue;
        mv_ledger_set_peak(&replay->ledger, replay->ledger.heap_bytes, walk->range.from);
        if (replay->process->info.start_tick > walk->range.from && !replay->ledger.heap_bytes)
            replay->ledger.peak_tick = replay->process->info.start_tick;
        for (guint32 site = 0; site < replay->ledger.site_count; site++) {
            guint64 *counters = replay->ledger.accounts[site].counters;
            replay->carries[site].bytes_before = counters[MV_COUNTER_LIVE_BYTES];
            for (int counter = MV_COUNTER_LIVE_BLOCKS; counter < MV_COUNTERS; counter++)
                counters[counter] = 0;
        }
    }
}

static inline void replay_event(const Walk *walk, MvReplay *replay, const MvEvent *event,
                                guint64 tick)
{
    mv_event_apply(event, tick, &replay->ledger, &replay->ledger.accounts[event->operand]);
    if (walk->has_entered &&
        mv_event_birth(event, tick, replay->process->info.start_tick) < walk->range.from) {
        guint64 sign = mv_event_adds(event) ? 1 : G_MAXUINT64;
        replay->carries[event->operand].old_bytes += sign * event->bytes;
        replay->carries[event->operand].old_blocks += sign * event->blocks;
    }
}

/* Returns FALSE once the range is over. */
static gboolean reach_tick(Walk *walk, guint64 tick)
{
    if (tick >= walk->range.from)
        enter_range(walk);
    return tick < walk->range.to;
}

static gboolean replay_chunk(Walk *walk, const MvEventChunk *indexed)
{
    MvSource *source = walk->capture->source;
    guint64 offset = indexed->offset;
    guint64 tick = indexed->floor_tick;
    MtChunk chunk;
    MtCursor input;
    if (!reach_tick(walk, tick))
        return TRUE;
    if (mv_source_read_chunk(source, &offset, &chunk) < 0 ||
        !mv_source_unpack(source, &chunk, &input))
        return FALSE;

    MvEventReader reader = { .input = input };
    MvReplay *replay = NULL;
    for (guint32 left = indexed->event_count; left; left--) {
        MvEvent event;
        if (!mv_event_read(&reader, &event))
            return FALSE;
        if (event.type == MT_EVENT_TICK) {
            tick = MAX(indexed->floor_tick, reader.tick);
            if (!reach_tick(walk, tick))
                break;
        } else if (event.type == MT_EVENT_PROCESS) {
            const MvProcess *process = mv_capture_get_process(walk->capture, event.operand);
            replay = process ? walk->replays[process->index] : NULL;
            if (replay) /* Totals may have raised it. */
                mv_ledger_check_peak(&replay->ledger, tick);
        } else if (replay) {
            if (event.operand >= replay->ledger.site_count)
                return FALSE;
            replay_event(walk, replay, &event, tick);
        }
    }
    return TRUE;
}

static void apply_summary(Walk *walk, const MvEpoch *epoch)
{
    reach_tick(walk, epoch->first_tick);
    MtCursor input = mt_cursor(epoch->changes->data, epoch->changes->len);
    for (MvSiteChange change; mv_site_change_read(&input, &change);) {
        MvReplay *replay = walk->replays[change.process];
        if (!replay)
            continue;
        mv_ledger_add(&replay->ledger, &replay->ledger.accounts[change.site], change.counters);
        replay->met_totals |= walk->has_entered && !epoch->chunk_count;
    }
    if (!walk->has_entered || !walk->needs_ages || epoch->oldest_tick >= walk->range.from)
        return;
    input = mt_cursor(epoch->old_blocks->data, epoch->old_blocks->len);
    for (MvOldBlocks old; mv_old_blocks_read(&input, &old);) {
        MvReplay *replay = walk->replays[old.process];
        if (replay && old.birth_tick < walk->range.from) {
            replay->carries[old.site].old_bytes += old.bytes;
            replay->carries[old.site].old_blocks += old.blocks;
        }
    }
}

static gboolean lies_within(const MvEpoch *epoch, MvRange range)
{
    return epoch->first_tick >= range.from && epoch->last_tick < range.to;
}

static void find_highest_epochs(const Walk *walk, const GArray *epochs)
{
    for (guint index = 0; index < epochs->len; index++) {
        const MvEpoch *epoch = &g_array_index(epochs, MvEpoch, index);
        for (guint i = 0; lies_within(epoch, walk->range) && i < epoch->highs->len; i++) {
            const MvEpochHigh *high = &g_array_index(epoch->highs, MvEpochHigh, i);
            MvReplay *replay = walk->replays[high->process];
            if (replay && replay->seeks_peak && high->heap_bytes > replay->best_high) {
                replay->best_high = high->heap_bytes;
                replay->best_epoch = index;
            }
        }
    }
}

static gboolean needs_events(const Walk *walk, const MvEpoch *epoch, guint index)
{
    gboolean is_relevant = FALSE, holds_peak = FALSE;
    for (guint i = 0; i < epoch->highs->len; i++) {
        const MvReplay *replay = walk->replays[g_array_index(epoch->highs, MvEpochHigh, i).process];
        is_relevant |= replay != NULL;
        holds_peak |= replay && replay->best_epoch == index;
    }
    if (!is_relevant)
        return FALSE;
    if (epoch->changes && epoch->last_tick < walk->range.from)
        return FALSE;
    return !epoch->changes || !lies_within(epoch, walk->range) || holds_peak ||
           (walk->needs_ages && epoch->old_limit < walk->range.from);
}

static gboolean walk_epoch(Walk *walk, guint index, GCancellable *cancellable, GError **error)
{
    const MvEpochs *epochs = walk->capture->epochs;
    const MvEpoch *epoch = &g_array_index(epochs->list, MvEpoch, index);
    guint64 needed_from = walk->needs_heights ? 0 : walk->range.from;
    if (epoch->last_tick < needed_from || epoch->first_tick >= walk->range.to)
        return TRUE;
    if (!needs_events(walk, epoch, index)) {
        if (epoch->changes)
            apply_summary(walk, epoch);
        return TRUE;
    }
    for (guint i = 0; i < epoch->chunk_count; i++) {
        const MvEventChunk *chunk =
            &g_array_index(epochs->chunks, MvEventChunk, epoch->first_chunk + i);
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return FALSE;
        if (chunk->last_tick >= needed_from && !replay_chunk(walk, chunk)) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                        _("“%s” has changed since it was opened"), walk->capture->path);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean mv_replay_run(MvCapture *capture, MvRange range, GPtrArray *replays,
                       GCancellable *cancellable, GError **error)
{
    Walk walk = { capture, range, (MvReplay **)replays->pdata, .replay_count = replays->len };
    for (guint i = 0; i < replays->len; i++) {
        const MvReplay *replay = walk.replays[i];
        walk.needs_heights |= replay && replay->seeks_peak;
        walk.needs_ages |= replay && replay->process->info.start_tick < range.from;
    }
    find_highest_epochs(&walk, capture->epochs->list);
    for (guint index = 0; index < capture->epochs->list->len; index++) {
        if (!walk_epoch(&walk, index, cancellable, error))
            return FALSE;
    }
    enter_range(&walk);

    /* The range may end on totals. If only some have come, their sum is no height that was. */
    for (guint i = 0; i < replays->len; i++) {
        MvReplay *replay = walk.replays[i];
        if (replay && replay->met_totals &&
            replay->ledger.heap_bytes <= replay->process->ledger.peak_bytes)
            mv_ledger_check_peak(&replay->ledger, MIN(range.to - 1, capture->last_tick));
    }
    return TRUE;
}
