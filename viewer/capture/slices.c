#include "viewer/capture/slices.h"

#include <stdlib.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
enum { MAX_TOUCHED_SITES = 1 << 19, MEDIAN_SAMPLES = 31 };

static void clear_slice(gpointer data)
{
    MvSlice *slice = data;
    g_clear_pointer(&slice->changes, g_byte_array_unref);
    g_clear_pointer(&slice->group, g_byte_array_unref);
    g_clear_pointer(&slice->old_blocks, g_byte_array_unref);
    g_clear_pointer(&slice->histograms, g_bytes_unref);
    g_array_unref(slice->highs);
}

MvSlices *mv_slices_new(void)
{
    MvSlices *self = g_new0(MvSlices, 1);
    self->limits = (MvSliceLimits){ 1 << 19, 8, 32768 };
    self->chunks = g_array_new(FALSE, FALSE, sizeof(MvEventChunk));
    self->list = g_array_new(FALSE, FALSE, sizeof(MvSlice));
    g_array_set_clear_func(self->list, clear_slice);
    self->touched = g_array_new(FALSE, FALSE, sizeof(MvSiteChange));
    self->old_blocks = g_array_new(FALSE, FALSE, sizeof(MvOldBlocks));
    return self;
}

void mv_slices_free(MvSlices *self)
{
    g_array_unref(self->chunks);
    g_array_unref(self->list);
    g_array_unref(self->touched);
    g_array_unref(self->old_blocks);
    g_free(self);
}

static MvSlice *last_slice(const MvSlices *self)
{
    return &g_array_index(self->list, MvSlice, self->list->len - 1);
}

MvSlice *mv_slices_open(MvSlices *self, guint64 tick)
{
    if (!self->is_open) {
        self->tick = MAX(self->tick, tick);
        MvSlice slice = {
            .first_tick = self->tick,
            .last_tick = self->tick,
            .first_chunk = self->chunks->len,
            .highs = g_array_new(FALSE, FALSE, sizeof(MvSliceHigh)),
        };
        g_array_append_val(self->list, slice);
        self->is_open = TRUE;
        self->event_count = 0;
        self->old_limit = self->tick;
    }
    return last_slice(self);
}

gboolean mv_slices_is_full(const MvSlices *self)
{
    guint64 sites = self->touched->len;
    return sites >= MAX_TOUCHED_SITES ||
           self->event_count >=
               MAX(self->limits.min_events, sites * self->limits.min_events_per_site);
}

void mv_slices_touch_slowly(MvSlices *self, MvProcess *process, guint32 site)
{
    MvAccount *account = &process->ledger.accounts[site];
    MvSiteChange before = { .process = process->index, .site = site };
    memcpy(before.counters, account->counters, sizeof before.counters);
    g_array_append_val(self->touched, before);
    account->slice = self->list->len;
}

guint64 *mv_slices_high(MvSlices *self, MvProcess *process)
{
    GArray *highs = last_slice(self)->highs;
    if (process->slice != self->list->len) {
        process->slice = self->list->len;
        process->slice_high_index = highs->len;
        g_array_append_vals(highs, &(MvSliceHigh){ .process = process->index }, 1);
    }
    return &g_array_index(highs, MvSliceHigh, process->slice_high_index).heap_bytes;
}

static int compare_ticks(const void *a, const void *b)
{
    guint64 left = *(const guint64 *)a, right = *(const guint64 *)b;
    return (left > right) - (left < right);
}

static void drop_younger_half(MvSlices *self)
{
    MvOldBlocks *entries = (MvOldBlocks *)self->old_blocks->data;
    gsize count = self->old_blocks->len;
    guint64 births[MEDIAN_SAMPLES];
    for (gsize i = 0; i < MEDIAN_SAMPLES; i++)
        births[i] = entries[i * count / MEDIAN_SAMPLES].birth_tick;
    qsort(births, MEDIAN_SAMPLES, sizeof *births, compare_ticks);
    self->old_limit = births[MEDIAN_SAMPLES / 2];

    guint kept = 0;
    for (gsize i = 0; i < count; i++) {
        if (entries[i].birth_tick < self->old_limit)
            entries[kept++] = entries[i];
    }
    g_array_set_size(self->old_blocks, kept);
}

void mv_slices_add_old_blocks(MvSlices *self, const MvOldBlocks *blocks)
{
    guint64 hash = blocks->site * 31 + blocks->birth_tick * 1021 + blocks->process;
    guint32 *slot = &self->old_blocks_slots[hash % MV_OLD_BLOCKS_SLOTS];
    if (*slot < self->old_blocks->len) {
        MvOldBlocks *entry = &g_array_index(self->old_blocks, MvOldBlocks, *slot);
        if (entry->site == blocks->site && entry->process == blocks->process &&
            entry->birth_tick == blocks->birth_tick) {
            entry->bytes += blocks->bytes;
            entry->blocks += blocks->blocks;
            return;
        }
    }
    *slot = self->old_blocks->len;
    g_array_append_vals(self->old_blocks, blocks, 1);
    if (self->old_blocks->len >= self->limits.max_old_blocks)
        drop_younger_half(self);
}

typedef struct {
    guint64 key;
    const MvSiteChange *change;
} Sorted;

/* By process and site. A radix sort is several times as fast here as one that compares. */
static Sorted *sort_changes(const GArray *touched)
{
    Sorted *order = g_new(Sorted, touched->len);
    g_autofree Sorted *spare = g_new(Sorted, touched->len);
    guint64 used_bits = 0;
    for (guint i = 0; i < touched->len; i++) {
        const MvSiteChange *change = &g_array_index(touched, MvSiteChange, i);
        order[i] = (Sorted){ (guint64)change->process << 32 | change->site, change };
        used_bits |= order[i].key ^ order[0].key;
    }
    for (guint shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((used_bits >> shift) % DIGITS == 0)
            continue;
        guint32 starts[DIGITS + 1] = { 0 };
        for (guint i = 0; i < touched->len; i++)
            starts[(order[i].key >> shift) % DIGITS + 1]++;
        for (guint digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        Sorted *sorted = spare;
        for (guint i = 0; i < touched->len; i++)
            sorted[starts[(order[i].key >> shift) % DIGITS]++] = order[i];
        spare = order;
        order = sorted;
    }
    return order;
}

static GByteArray *pack_changes(const GArray *touched, GPtrArray *processes)
{
    g_autofree Sorted *order = sort_changes(touched);
    GByteArray *packed = g_byte_array_new();
    MvSiteChange last = { 0 };
    for (guint i = 0; i < touched->len; i++) {
        __builtin_prefetch(order[MIN(i + MV_EVENTS_AHEAD, touched->len - 1)].change->counters);
        MvSiteChange change = *order[i].change;
        const MvProcess *process = processes->pdata[change.process];
        const guint64 *now = process->ledger.accounts[change.site].counters;
        for (int counter = 0; counter < MV_COUNTERS; counter++)
            change.counters[counter] = now[counter] - change.counters[counter];
        mv_site_change_write(packed, &change, &last);
        last = change;
    }
    return mv_site_changes_end(packed);
}

/* Sums up the group that has just ended, if that is much shorter than its parts. */
static void close_group(MvSlices *self)
{
    MvSlice *first = last_slice(self) - (MV_GROUP_SLICES - 1);
    GByteArray *lists[MV_GROUP_SLICES];
    gsize bytes = 0;
    for (guint i = 0; i < MV_GROUP_SLICES; i++) {
        if (!first[i].changes || !first[i].chunk_count)
            return;
        lists[i] = first[i].changes;
        bytes += lists[i]->len;
    }
    g_autoptr(GByteArray) sum = mv_site_changes_merge(lists, MV_GROUP_SLICES);
    if (sum->len < bytes / 2) {
        self->summary_bytes += sum->len;
        first->group = g_steal_pointer(&sum);
    }
}

static GByteArray *pack_old_blocks(const GArray *entries, guint64 *oldest_tick)
{
    *oldest_tick = G_MAXUINT64;
    GByteArray *packed = g_byte_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const MvOldBlocks *entry = &g_array_index(entries, MvOldBlocks, i);
        *oldest_tick = MIN(*oldest_tick, entry->birth_tick);
        mv_old_blocks_write(packed, entry);
    }
    return packed;
}

void mv_slices_close(MvSlices *self, GPtrArray *processes)
{
    if (!self->is_open)
        return;
    MvSlice *slice = last_slice(self);
    guint64 worthwhile = (guint64)self->touched->len * self->limits.min_events_per_site / 2;
    if (!slice->chunk_count || self->event_count >= worthwhile) {
        slice->changes = pack_changes(self->touched, processes);
        slice->old_blocks = pack_old_blocks(self->old_blocks, &slice->oldest_tick);
        slice->old_limit = self->old_limit;
        self->summary_bytes += slice->changes->len + slice->old_blocks->len;
    }
    if (self->list->len % MV_GROUP_SLICES == 0)
        close_group(self);
    self->summary_bytes += sizeof(MvSlice) + slice->highs->len * sizeof(MvSliceHigh);
    g_array_set_size(self->touched, 0);
    g_array_set_size(self->old_blocks, 0);
    self->is_open = FALSE;
}

void mv_slices_finish(MvSlices *self, GPtrArray *processes)
{
    mv_slices_close(self, processes);
    g_array_unref(self->touched);
    self->touched = g_array_new(FALSE, FALSE, sizeof(MvSiteChange));
}
