#include "viewer/input/heap-recorder.h"

#include "common/format.h"

enum {
    MAX_SHAPES = 1 << 26,
    MAX_RUNS = 1 << 22, /* Beyond that, a block counts as born with the previous of its shape. */
    FIRST_FLOOR_TICKS = 250,
    MAX_INTERVALS = 128, /* Of one width. */
    MAX_FLOOR_ROWS = 1024,
};

typedef struct {
    guint64 size;
    guint32 site;
    guint32 youngest; /* A run; 0 is none. */
} Shape;

/* Live blocks of one shape that were born in one tick. */
typedef struct {
    guint64 tick;
    guint32 count;
    guint32 older; /* Also chains the spare ones. */
} Run;

typedef struct {
    guint64 bytes;
    guint64 floor;
    gboolean is_touched;
} Site;

struct MvHeapRecorder {
    MvChunkWriter *chunks;
    GArray *shapes;
    GArray *runs;
    guint32 spare_run;
    GArray *sites;
    GHashTable *sites_by_node;
    GArray *touched; /* Sites that this tick has changed. */

    guint64 tick;
    guint64 written_tick;
    guint64 floor_tick; /* Where the open interval starts. */
    guint64 floor_width;
    guint64 bytes;
    guint64 highest_bytes; /* Since the last sample. */
    guint64 peak_bytes;
    guint64 peak_tick;
    guint64 rss_bytes;
    guint64 unmatched_frees;
    gboolean needs_sample;
};

MvHeapRecorder *mv_heap_recorder_new(MvChunkWriter *chunks)
{
    MvHeapRecorder *self = g_new(MvHeapRecorder, 1);
    *self = (MvHeapRecorder){
        .chunks = chunks,
        .shapes = g_array_new(FALSE, FALSE, sizeof(Shape)),
        .runs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Run)), 1),
        .sites = g_array_new(FALSE, TRUE, sizeof(Site)),
        .sites_by_node = g_hash_table_new(NULL, NULL),
        .touched = g_array_new(FALSE, FALSE, sizeof(guint32)),
        .tick = 1,
        .floor_tick = 1,
        .floor_width = FIRST_FLOOR_TICKS,
    };
    return self;
}

void mv_heap_recorder_free(MvHeapRecorder *self)
{
    g_array_unref(self->shapes);
    g_array_unref(self->runs);
    g_array_unref(self->sites);
    g_hash_table_unref(self->sites_by_node);
    g_array_unref(self->touched);
    g_free(self);
}

gboolean mv_heap_recorder_add_shape(MvHeapRecorder *self, guint64 size, guint32 node)
{
    guint count =
        GPOINTER_TO_UINT(g_hash_table_lookup(self->sites_by_node, GUINT_TO_POINTER(node)));
    if (self->shapes->len == MAX_SHAPES || (!count && self->sites->len == MT_MAX_SITES))
        return FALSE;
    if (!count) {
        count = g_array_set_size(self->sites, self->sites->len + 1)->len;
        g_hash_table_insert(self->sites_by_node, GUINT_TO_POINTER(node), GUINT_TO_POINTER(count));
        MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_SITES);
        mt_writer_varint(out, MV_IMPORTED_SERIAL);
        mt_writer_varint(out, count - 1);
        mt_writer_varint(out, 1);
        mt_writer_signed(out, node);
        mt_writer_varint(out, 0);
        mt_writer_varint(out, MT_SITE_HEAP);
    }
    Shape shape = { size, count - 1, 0 };
    g_array_append_val(self->shapes, shape);
    return TRUE;
}

static MtWriter *add_event(MvHeapRecorder *self, MtEventType type, const Shape *shape)
{
    MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_EVENTS);
    if (!out->size) {
        self->written_tick = 0;
        mt_writer_varint(out, MV_IMPORTED_SERIAL << MT_EVENT_BITS | MT_EVENT_PROCESS);
    }
    if (self->written_tick != self->tick)
        mt_writer_varint(out, (self->tick - self->written_tick) << MT_EVENT_BITS | MT_EVENT_TICK);
    self->written_tick = self->tick;
    mt_writer_varint(out, (guint64)shape->site << MT_EVENT_BITS | type);
    mt_writer_varint(out, shape->size);

    guint64 change = type == MT_EVENT_ALLOCATE ? shape->size : -shape->size;
    Site *site = &g_array_index(self->sites, Site, shape->site);
    if (!site->is_touched)
        g_array_append_val(self->touched, shape->site);
    site->is_touched = self->needs_sample = TRUE;
    site->bytes += change;
    self->bytes += change;
    return out;
}

gboolean mv_heap_recorder_allocate(MvHeapRecorder *self, guint64 number)
{
    if (number >= self->shapes->len)
        return FALSE;
    Shape *shape = &g_array_index(self->shapes, Shape, number);
    const Run *last = &g_array_index(self->runs, Run, shape->youngest);
    gboolean has_room = self->spare_run || self->runs->len < MAX_RUNS;
    if (!shape->youngest || last->count == G_MAXUINT32 || (last->tick != self->tick && has_room)) {
        guint32 id = self->spare_run ? self->spare_run
                                     : g_array_set_size(self->runs, self->runs->len + 1)->len - 1;
        self->spare_run = g_array_index(self->runs, Run, id).older;
        g_array_index(self->runs, Run, id) = (Run){ self->tick, 0, shape->youngest };
        shape->youngest = id;
    }
    g_array_index(self->runs, Run, shape->youngest).count++;
    add_event(self, MT_EVENT_ALLOCATE, shape);
    self->highest_bytes = MAX(self->highest_bytes, self->bytes);
    if (self->bytes > self->peak_bytes) {
        self->peak_bytes = self->bytes;
        self->peak_tick = self->tick;
    }
    return TRUE;
}

gboolean mv_heap_recorder_release(MvHeapRecorder *self, guint64 number, gboolean is_temporary)
{
    if (number >= self->shapes->len)
        return FALSE;
    Shape *shape = &g_array_index(self->shapes, Shape, number);
    guint32 id = shape->youngest;
    if (!id) {
        self->unmatched_frees++;
        return TRUE;
    }
    Run *run = &g_array_index(self->runs, Run, id);
    MtWriter *out = add_event(self, is_temporary ? MT_EVENT_FREE_TEMPORARY : MT_EVENT_FREE, shape);
    mt_writer_varint(out, self->tick - run->tick);
    if (!--run->count) {
        shape->youngest = run->older;
        run->older = self->spare_run;
        self->spare_run = id;
    }
    return TRUE;
}

static void end_tick(MvHeapRecorder *self)
{
    for (guint i = 0; i < self->touched->len; i++) {
        Site *site = &g_array_index(self->sites, Site, g_array_index(self->touched, guint32, i));
        site->floor = MIN(site->floor, site->bytes);
        site->is_touched = FALSE;
    }
    g_array_set_size(self->touched, 0);
    if (!self->needs_sample)
        return;
    MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_STATES);
    mt_record_begin(out, MT_RECORD_SAMPLE);
    mt_record_number(out, MT_SAMPLE_PROCESS, MV_IMPORTED_SERIAL);
    mt_record_number(out, MT_SAMPLE_TICK, self->tick);
    mt_record_number(out, MT_SAMPLE_HEAP_BYTES, self->bytes);
    mt_record_number(out, MT_SAMPLE_HEAP_MAX_BYTES, MAX(self->highest_bytes, self->bytes));
    mt_record_number(out, MT_SAMPLE_RSS_BYTES, self->rss_bytes);
    mt_record_end(out);
    self->highest_bytes = 0;
    self->needs_sample = FALSE;
}

static int compare_floors(gconstpointer a, gconstpointer b)
{
    const Site *left = *(const Site *const *)a, *right = *(const Site *const *)b;
    return (left->floor < right->floor) - (left->floor > right->floor);
}

static void end_interval(MvHeapRecorder *self)
{
    Site *sites = (Site *)self->sites->data;
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (guint i = 0; i < self->sites->len; i++) {
        if (sites[i].floor)
            g_ptr_array_add(holders, &sites[i]);
    }
    g_ptr_array_sort(holders, compare_floors);
    MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_FLOORS);
    mt_writer_varint(out, MV_IMPORTED_SERIAL);
    mt_writer_varint(out, self->floor_tick);
    mt_writer_varint(out, self->floor_width);
    mt_writer_varint(out, 1);
    const Site *previous = sites;
    for (guint i = 0; i < MIN(holders->len, MAX_FLOOR_ROWS); i++) {
        const Site *site = holders->pdata[i];
        mt_writer_signed(out, site - previous);
        mt_writer_signed(out, (gint64)MIN(site->floor, G_MAXINT64));
        previous = site;
    }
    mv_chunk_writer_flush(self->chunks);

    for (guint i = 0; i < self->sites->len; i++)
        sites[i].floor = sites[i].bytes;
    self->floor_tick += self->floor_width;
    if (self->floor_tick > self->floor_width * MAX_INTERVALS)
        self->floor_width *= 2;
}

void mv_heap_recorder_advance(MvHeapRecorder *self, guint64 tick)
{
    if (tick <= self->tick)
        return;
    end_tick(self);
    while (tick >= self->floor_tick + self->floor_width)
        end_interval(self);
    self->tick = tick;
}

void mv_heap_recorder_set_rss(MvHeapRecorder *self, guint64 bytes)
{
    self->needs_sample |= bytes != self->rss_bytes;
    self->rss_bytes = bytes;
}

guint64 mv_heap_recorder_tick(const MvHeapRecorder *self)
{
    return self->tick;
}

void mv_heap_recorder_finish(MvHeapRecorder *self, gboolean has_exited)
{
    end_tick(self);
    MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_STATES);
    mt_record_begin(out, MT_RECORD_STATE);
    mt_record_number(out, MT_STATE_PROCESS, MV_IMPORTED_SERIAL);
    mt_record_number(out, MT_STATE_TICK, self->tick);
    mt_record_number(out, MT_STATE_PEAK_BYTES, self->peak_bytes);
    mt_record_number(out, MT_STATE_PEAK_TICK, self->peak_tick);
    mt_record_number(out, MT_STATE_UNMATCHED_FREES, self->unmatched_frees);
    mt_record_number(out, MT_STATE_END, has_exited ? MT_END_EXIT : MT_END_RUNNING);
    mt_record_end(out);
}
