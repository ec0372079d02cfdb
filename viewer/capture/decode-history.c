/* Decodes history chunks. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

enum {
    COLUMNS = MT_INTERVAL_MEASURES + MT_MEASURES,
    MAX_INTERVALS = 4096,
    SERIES_OVERHEAD_BYTES = 192
};

static gboolean read_interval(MtCursor *input, guint64 start_tick, guint64 row[COLUMNS],
                              MvInterval *out)
{
    guint64 mask = mt_cursor_varint(input);
    for (guint column = 0; mask; column++, mask >>= 1) {
        guint64 step = mask & 1 ? (guint64)mt_cursor_signed(input) : 0;
        if (column < COLUMNS)
            row[column] += step;
    }
    *out = (MvInterval){ { start_tick, start_tick + row[MT_INTERVAL_TICKS],
                           row[MT_INTERVAL_LOW_BYTES] },
                         row[MT_INTERVAL_WORK],
                         .site_count = row[MT_INTERVAL_SITES] };
    memcpy(out->measures, &row[MT_INTERVAL_MEASURES], sizeof out->measures);
    return !input->failed && row[MT_INTERVAL_TICKS] &&
           row[MT_INTERVAL_TICKS] <= MV_MAX_TICK - start_tick;
}

static GArray *read_intervals(MvCapture *self, MtCursor *input)
{
    guint64 tick = mt_cursor_varint(input), count = mt_cursor_varint(input), row[COLUMNS] = { 0 };
    if (input->failed || tick > MV_MAX_TICK || count > MAX_INTERVALS ||
        !mv_capture_spend(self, count))
        return NULL;
    g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(MvInterval));
    for (MvInterval interval; count--; tick = interval.floor.end_tick) {
        if (!read_interval(input, tick, row, &interval))
            return NULL;
        g_array_append_val(intervals, interval);
    }
    return g_steal_pointer(&intervals);
}

/* Intervals come again after a gap, perhaps merged. Only what is new of one counts. */
static gboolean add_intervals(MvCapture *self, MvHistory *history, const GArray *intervals)
{
    for (guint i = 0; i < intervals->len; i++) {
        MvInterval interval = g_array_index(intervals, MvInterval, i);
        guint count = history->intervals->len;
        guint64 known_tick =
            count ? g_array_index(history->intervals, MvInterval, count - 1).floor.end_tick : 0;
        if (interval.floor.end_tick <= known_tick)
            continue;
        interval.floor.start_tick = MAX(interval.floor.start_tick, known_tick);
        g_array_append_val(history->intervals, interval);
        if (!mv_capture_spend(self, sizeof interval))
            return FALSE;
    }
    return TRUE;
}

static MvSiteSeries *find_series(MvCapture *self, MvHistory *history, MtCursor *input)
{
    enum { ID, KIND, DEPTH, NODE, THREAD, FIELDS };
    guint64 row[FIELDS];
    if (!mv_decode_row(input, FIELDS, row, FIELDS) || row[ID] > G_MAXUINT32 ||
        row[DEPTH] > MT_WHOLE_STACK || row[NODE] >= self->nodes->count ||
        row[THREAD] >= MT_MAX_THREADS)
        return NULL;
    MvSiteSeries *series = g_hash_table_lookup(history->series_by_id, GUINT_TO_POINTER(row[ID]));
    if (series || !mv_capture_spend(self, SERIES_OVERHEAD_BYTES))
        return series;
    return mv_history_add_series(history, row[ID],
                                 &(MvSiteSeries){ row[NODE], row[THREAD],
                                                  MIN(row[KIND], MT_SITE_KINDS),
                                                  .depth = row[DEPTH] });
}

static gboolean read_series(MvCapture *self, MvHistory *history, const GArray *intervals,
                            MtCursor *input)
{
    MvSiteSeries *series = find_series(self, history, input);
    guint64 value = 0;
    for (guint i = 0; series && i < intervals->len; i++) {
        GArray *floors = series->floors;
        MvFloor floor = g_array_index(intervals, MvInterval, i).floor;
        MvFloor last =
            floors->len ? g_array_index(floors, MvFloor, floors->len - 1) : (MvFloor){ 0 };
        floor.bytes = value += (guint64)mt_cursor_signed(input);
        if (floor.end_tick <= MAX(last.end_tick, history->settled_tick) ||
            floor.bytes == last.bytes)
            continue;
        floor.start_tick = MAX(floor.start_tick, MAX(last.end_tick, history->settled_tick));
        g_array_append_val(floors, floor);
        if (!mv_capture_spend(self, sizeof floor))
            return FALSE;
    }
    return series && !input->failed;
}

gboolean mv_decode_history(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    g_autoptr(GArray) intervals = process ? read_intervals(self, input) : NULL;
    if (!intervals || process->is_ignored || !intervals->len)
        return intervals != NULL;
    MvHistory *history = &process->findings->history;
    guint count = history->intervals->len;
    guint64 known_tick =
        count ? g_array_index(history->intervals, MvInterval, count - 1).floor.end_tick : 0;
    if (count && !history->adds_up)
        return FALSE;
    history->adds_up = TRUE;
    /* Several chunks can have the same intervals, each with some of the series. */
    if (g_array_index(intervals, MvInterval, intervals->len - 1).floor.end_tick > known_tick) {
        history->settled_tick = known_tick;
        mv_history_thin(history);
    }
    if (!add_intervals(self, history, intervals))
        return FALSE;
    while (mt_cursor_left(input)) {
        if (!read_series(self, history, intervals, input))
            return FALSE;
    }
    return TRUE;
}
