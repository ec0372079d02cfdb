#include "viewer/analysis/query/replay.h"

#include "viewer/analysis/query/site-filter.h"

typedef struct {
    MvCapture *capture;
    const MvQuery *block_filter; /* The query, if it chooses blocks. */
    MvRange range;
    MvReplay **replays;
    guint replay_count;
    /* A replay is looking for its peak, so it needs everything before the range too. */
    gboolean needs_heights;
    gboolean needs_ages; /* Some process is older than the range. */
    gboolean has_entered;
} Walk;

MvReplay *mv_replay_new(const MvProcess *process, const MvQuery *query, MvRange range)
{
    MvReplay *self = g_new0(MvReplay, 1);
    guint32 count = process->ledger.site_count;
    self->process = process;
    self->ledger = (MvLedger){ .accounts = g_new0(MvAccount, count), .site_count = count };
    for (guint32 site = 0; site < count; site++)
        self->ledger.accounts[site].kind = process->ledger.accounts[site].kind;
    self->carries = g_new0(MvCarry, count);
    self->seeks_peak =
        !mv_range_has(range, process->ledger.peak_tick) || mv_query_filters_blocks(query);
    self->best_slice = G_MAXUINT;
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

static gboolean lies_in_gap(const GArray *list, guint64 tick)
{
    const MvGap *gaps = (const MvGap *)list->data;
    guint low = 0, high = list->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (gaps[middle].last_tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->len && gaps[low].first_tick < tick;
}

/* Returns TRUE if the event is to count as usual. Others still move the heap, and so its peak. */
static gboolean filter_event(const Walk *walk, MvReplay *replay, const MvEvent *event, guint64 tick)
{
    MvAccount *account = &replay->ledger.accounts[event->operand];
    if (!mv_account_is_heap(account))
        return FALSE;
    gboolean is_taken = mv_query_takes_block(walk->block_filter, event);
    if (is_taken && mv_bounds_are_set(walk->block_filter->lifetimes)) {
        account->counters[MV_COUNTER_ALLOCATIONS] += event->blocks;
        account->counters[MV_COUNTER_ALLOCATED_BYTES] += event->bytes;
        account->counters[MV_COUNTER_FREES] += event->blocks;
        if (event->type == MT_EVENT_FREE_TEMPORARY)
            account->counters[MV_COUNTER_TEMPORARY] += event->blocks;
    } else if (is_taken &&
               !lies_in_gap(walk->capture->gaps, event->age ? mv_event_birth(event, tick, 0) : 0)) {
        return TRUE;
    }
    mv_event_apply(event, tick, &replay->ledger, &replay->rest);
    return FALSE;
}

static inline void replay_event(const Walk *walk, MvReplay *replay, const MvEvent *event,
                                guint64 tick)
{
    if (G_UNLIKELY(walk->block_filter) && !filter_event(walk, replay, event, tick))
        return;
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

static gboolean replay_chunk(Walk *walk, const MvEventChunk *indexed, MtCursor input)
{
    guint64 tick = indexed->floor_tick;
    MvEventReader reader = { .input = input };
    MvReplay *replay = NULL;
    MvBatch batch = { 0 };
    for (guint32 left = indexed->event_count; left;) {
        guint count = mv_batch_read(&batch, &reader, left);
        if (!count)
            return FALSE;
        left -= count;
        for (const MvEvent *event = batch.events; count; count--, event++) {
            if (event->type == MT_EVENT_TICK) {
                tick = MAX(indexed->floor_tick, event->operand);
                if (!reach_tick(walk, tick))
                    return TRUE;
            } else if (event->type == MT_EVENT_PROCESS) {
                const MvProcess *process = mv_capture_get_process(walk->capture, event->operand);
                replay = process ? walk->replays[process->index] : NULL;
                if (replay) /* Totals may have raised it. */
                    mv_ledger_check_peak(&replay->ledger, tick);
            } else if (replay) {
                if (event->operand >= replay->ledger.site_count)
                    return FALSE;
                mv_batch_fetch_ahead(event, replay->ledger.accounts, sizeof(MvAccount));
                replay_event(walk, replay, event, tick);
            }
        }
    }
    return TRUE;
}

static void apply_changes(Walk *walk, const MvSlice *slice, const GByteArray *changes)
{
    reach_tick(walk, slice->first_tick);
    MvChanges input = mv_site_changes_open(changes);
    for (MvSiteChange change = { 0 }; mv_site_change_read(&input, &change);) {
        MvReplay *replay = walk->replays[change.process];
        if (!replay)
            continue;
        MvAccount *account = &replay->ledger.accounts[change.site];
        if (!walk->block_filter || mv_account_is_heap(account))
            mv_ledger_add(&replay->ledger, walk->block_filter ? &replay->rest : account,
                          change.counters);
        replay->met_totals |= walk->has_entered && !slice->chunk_count && !walk->block_filter;
    }
}

static void apply_old_blocks(const Walk *walk, const MvSlice *slice)
{
    if (!walk->has_entered || !walk->needs_ages || slice->oldest_tick >= walk->range.from)
        return;
    MtCursor input = mt_cursor(slice->old_blocks->data, slice->old_blocks->len);
    for (MvOldBlocks old; mv_old_blocks_read(&input, &old);) {
        MvReplay *replay = walk->replays[old.process];
        if (replay && old.birth_tick < walk->range.from) {
            replay->carries[old.site].old_bytes += old.bytes;
            replay->carries[old.site].old_blocks += old.blocks;
        }
    }
}

static void find_highest_slices(const Walk *walk, const GArray *slices)
{
    for (guint index = 0; index < slices->len; index++) {
        const MvSlice *slice = &g_array_index(slices, MvSlice, index);
        for (guint i = 0; mv_slice_lies_within(slice, walk->range) && i < slice->highs->len; i++) {
            const MvSliceHigh *high = &g_array_index(slice->highs, MvSliceHigh, i);
            MvReplay *replay = walk->replays[high->process];
            if (replay && replay->seeks_peak && high->heap_bytes > replay->best_high) {
                replay->best_high = high->heap_bytes;
                replay->best_slice = index;
            }
        }
    }
}

static gboolean needs_events(const Walk *walk, const MvSlice *slice, guint index)
{
    gboolean is_relevant = FALSE, holds_peak = FALSE;
    for (guint i = 0; i < slice->highs->len; i++) {
        const MvReplay *replay = walk->replays[g_array_index(slice->highs, MvSliceHigh, i).process];
        is_relevant |= replay != NULL;
        holds_peak |= replay && replay->best_slice == index;
    }
    if (!is_relevant || walk->block_filter)
        return is_relevant;
    if (slice->changes && slice->last_tick < walk->range.from)
        return FALSE;
    return !slice->changes || !mv_slice_lies_within(slice, walk->range) || holds_peak ||
           (walk->needs_ages && slice->old_limit < walk->range.from);
}

static gboolean walk_slice(Walk *walk, guint index, GCancellable *cancellable, GError **error)
{
    const MvSlices *slices = walk->capture->slices;
    const MvSlice *slice = &g_array_index(slices->list, MvSlice, index);
    guint64 needed_from = walk->needs_heights ? 0 : walk->range.from;
    if (slice->last_tick < needed_from || slice->first_tick >= walk->range.to)
        return TRUE;
    if (!needs_events(walk, slice, index)) {
        if (slice->changes) {
            apply_changes(walk, slice, slice->changes);
            apply_old_blocks(walk, slice);
        }
        return TRUE;
    }
    for (guint i = 0; i < slice->chunk_count; i++) {
        const MvEventChunk *chunk =
            &g_array_index(slices->chunks, MvEventChunk, slice->first_chunk + i);
        MtCursor input;
        if (chunk->last_tick < needed_from || !reach_tick(walk, chunk->floor_tick))
            continue;
        if (!mv_reread_chunk(walk->capture, chunk->offset, &input, cancellable, error))
            return FALSE;
        if (!replay_chunk(walk, chunk, input))
            return mv_set_changed_error(walk->capture, error);
    }
    return TRUE;
}

/* Applies the sum of the group that starts at `index`, if that will do. */
static gboolean walk_group(Walk *walk, guint index)
{
    const MvSlice *first = &g_array_index(walk->capture->slices->list, MvSlice, index);
    if (!first->group)
        return FALSE;
    MvSlice whole = { first->first_tick, .last_tick = first[MV_GROUP_SLICES - 1].last_tick };
    gboolean is_before = walk->needs_heights && whole.last_tick < walk->range.from;
    if (!is_before && !mv_slice_lies_within(&whole, walk->range))
        return FALSE;
    for (guint i = 0; i < MV_GROUP_SLICES; i++) {
        if (needs_events(walk, first + i, index + i))
            return FALSE;
    }
    apply_changes(walk, first, first->group);
    for (guint i = 0; i < MV_GROUP_SLICES; i++)
        apply_old_blocks(walk, first + i);
    return TRUE;
}

gboolean mv_replay_run(MvCapture *capture, const MvQuery *query, MvRange range, GPtrArray *replays,
                       GCancellable *cancellable, GError **error)
{
    Walk walk = { capture, mv_query_filters_blocks(query) ? query : NULL, range,
                  (MvReplay **)replays->pdata, .replay_count = replays->len };
    for (guint i = 0; i < replays->len; i++) {
        const MvReplay *replay = walk.replays[i];
        walk.needs_heights |= replay && replay->seeks_peak && !mv_bounds_are_set(query->lifetimes);
        walk.needs_ages |= replay && replay->process->info.start_tick < range.from;
    }
    find_highest_slices(&walk, capture->slices->list);
    for (guint index = 0; index < capture->slices->list->len; index++) {
        if (walk_group(&walk, index))
            index += MV_GROUP_SLICES - 1;
        else if (!walk_slice(&walk, index, cancellable, error))
            return FALSE;
    }
    enter_range(&walk);

    /* The range may end on totals. If only some of them have arrived, their sum is a size that the
     * heap never had. */
    for (guint i = 0; i < replays->len; i++) {
        MvReplay *replay = walk.replays[i];
        if (replay && replay->met_totals &&
            replay->ledger.heap_bytes <= replay->process->ledger.peak_bytes)
            mv_ledger_check_peak(&replay->ledger, MIN(range.to - 1, capture->last_tick));
    }
    return TRUE;
}
