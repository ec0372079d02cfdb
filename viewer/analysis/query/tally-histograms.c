/* Counts a range's blocks by size and by lifetime. A slice keeps its counts for later queries. */
#include "viewer/analysis/query/site-filter.h"
#include "viewer/analysis/query/tally.h"

enum { SIZES, LIFETIMES, HISTOGRAMS };

typedef struct {
    guint32 process;
    guint16 histogram;
    guint16 bucket;
    guint64 blocks;
    guint64 bytes;
} Cell;

typedef struct {
    MvHistogram histograms[HISTOGRAMS];
} Counts;

typedef struct {
    MvResult *result;
    guint8 *is_wanted; /* By process. */
    GPtrArray *chosen; /* Each one's sites. */
    Counts sum;
} Census;

static void count_block(MvHistogram *histogram, guint64 value, const MvEvent *event)
{
    histogram->blocks[mv_bucket_of(value)] += event->blocks;
    histogram->bytes[mv_bucket_of(value)] += event->bytes;
}

static void count_event(Counts *counts, const MvEvent *event, MtEventType sized_type)
{
    if (event->type == sized_type)
        count_block(&counts->histograms[SIZES], event->size, event);
    if (mv_event_has_age(event))
        count_block(&counts->histograms[LIFETIMES], event->age, event);
}

static void count_chosen(const MvProcess *process, const MvEvent *event, G_GNUC_UNUSED guint64 tick,
                         gpointer data)
{
    Census *self = data;
    const MvQuery *query = &self->result->query;
    const guint8 *chosen = self->chosen->pdata[process->index];
    if (self->is_wanted[process->index] && (!chosen || chosen[event->operand]) &&
        mv_account_is_heap(&process->ledger.accounts[event->operand]) &&
        mv_query_takes_block(query, event))
        count_event(&self->sum, event,
                    mv_bounds_are_set(query->lifetimes) ? event->type : MT_EVENT_ALLOCATE);
}

static void count_all(const MvProcess *process, const MvEvent *event, G_GNUC_UNUSED guint64 tick,
                      gpointer data)
{
    Counts **counts = (Counts **)data + process->index;
    if (!*counts)
        *counts = g_new0(Counts, 1);
    if (mv_account_is_heap(&process->ledger.accounts[event->operand]))
        count_event(*counts, event, MT_EVENT_ALLOCATE);
}

static gboolean summarize(MvCapture *capture, MvSlice *slice, GCancellable *cancellable,
                          GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(all, (int)capture->processes->len);
    if (!mv_visit_slice(capture, slice, (MvRange){ 0, MV_TICK_END }, count_all, all->pdata,
                        cancellable, error))
        return FALSE;
    GByteArray *cells = g_byte_array_new();
    for (guint process = 0; process < all->len; process++) {
        const Counts *counts = all->pdata[process];
        for (guint i = 0; counts && i < HISTOGRAMS * MV_BUCKETS; i++) {
            Cell cell = { process, i / MV_BUCKETS, .bucket = i % MV_BUCKETS };
            cell.blocks = counts->histograms[cell.histogram].blocks[cell.bucket];
            cell.bytes = counts->histograms[cell.histogram].bytes[cell.bucket];
            if (cell.blocks)
                g_byte_array_append(cells, (const guint8 *)&cell, sizeof cell);
        }
    }
    slice->histograms = g_byte_array_free_to_bytes(cells);
    return TRUE;
}

static gboolean count_slice(Census *self, MvSlice *slice, GCancellable *cancellable, GError **error)
{
    MvResult *result = self->result;
    MvRange range = { result->from_tick, result->to_tick };
    if (!slice->changes || !mv_slice_lies_within(slice, range) || !slice->chunk_count ||
        mv_query_has_filter(&result->query))
        return mv_visit_slice(result->capture, slice, range, count_chosen, self, cancellable,
                              error);
    if (!slice->histograms && !summarize(result->capture, slice, cancellable, error))
        return FALSE;
    gsize size;
    const Cell *cells = g_bytes_get_data(slice->histograms, &size);
    for (gsize i = 0; i < size / sizeof *cells; i++) {
        if (!self->is_wanted[cells[i].process])
            continue;
        MvHistogram *histogram = &self->sum.histograms[cells[i].histogram];
        histogram->blocks[cells[i].bucket] += cells[i].blocks;
        histogram->bytes[cells[i].bucket] += cells[i].bytes;
    }
    return TRUE;
}

gboolean mv_tally_histograms(MvResult *result, GCancellable *cancellable, GError **error)
{
    MvCapture *capture = result->capture;
    g_autofree guint8 *is_wanted = g_new0(guint8, capture->processes->len + 1);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(chosen, (int)capture->processes->len);
    for (guint i = 0; i < result->processes->len; i++) {
        guint64 serial = g_array_index(result->processes, MvProcessResult, i).info.serial;
        const MvProcess *process = mv_capture_get_process(capture, serial);
        is_wanted[process->index] = TRUE;
        chosen->pdata[process->index] =
            mv_site_filter_choose_sites(&result->query, result->frame_filter, process);
    }
    Census self = { result, is_wanted, .chosen = chosen };
    GArray *slices = capture->slices->list;
    for (guint i = 0; i < slices->len; i++) {
        if (!count_slice(&self, &g_array_index(slices, MvSlice, i), cancellable, error))
            return FALSE;
    }
    for (guint i = 0; i < HISTOGRAMS * MV_BUCKETS; i++) {
        guint64 *blocks = &self.sum.histograms[i / MV_BUCKETS].blocks[i % MV_BUCKETS];
        *blocks = mv_whole_count(*blocks);
    }
    result->sizes = self.sum.histograms[SIZES];
    result->lifetimes = self.sum.histograms[LIFETIMES];
    return TRUE;
}
