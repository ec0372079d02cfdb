/* Writes pprof's profile.proto, gzipped. A message's fields may come in any order, so each function
 * and location is written when it is first met, and the strings last. */
#include "viewer/export/pprof.h"

#include "common/writer.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/export/common.h"

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME_NS = 9,
    PROFILE_DURATION_NS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

enum { NS_PER_US = 1000, NS_PER_MS = 1000 * 1000, MAX_COLUMNS = 4, GZIP_BUFFER_BYTES = 64 * 1024 };

typedef struct {
    const char *name;
    MvMetric metric;
    gboolean counts_blocks;
} Column;

/* What Go's runtime writes, which Pyroscope and Parca expect of a heap profile. */
static const Column heap_columns[MAX_COLUMNS] = {
    { "alloc_objects", MV_METRIC_ALLOCATED, TRUE },
    { "alloc_space", MV_METRIC_ALLOCATED, FALSE },
    { "inuse_objects", MV_METRIC_LIVE, TRUE },
    { "inuse_space", MV_METRIC_LIVE, FALSE },
};

struct MvPprof {
    GString *profile;
    Column columns[MAX_COLUMNS];
    guint column_count;
    MvMetric shown;
    MvNumbering strings;
    MvNumbering mappings;
    MvNumbering functions;
    GHashTable *locations; /* By MvFrame, for the result at hand. */
    guint location_count;
    gboolean has_heading;
    const char *device;
};

static void put_varint(GString *message, guint64 value)
{
    char bytes[MT_MAX_VARINT_BYTES];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    mt_writer_varint(&writer, value);
    g_string_append_len(message, bytes, (gssize)writer.size);
}

static void put_number(GString *message, guint field, guint64 value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

/* Frees `part`. */
static void put_part(GString *message, guint field, GString *part)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, part->len);
    g_string_append_len(message, part->str, (gssize)part->len);
    g_string_free(part, TRUE);
}

static void put_text(MvPprof *self, GString *message, guint field, const char *text)
{
    put_number(message, field, mv_numbering_get(&self->strings, text, NULL) - 1);
}

static guint find_mapping(MvPprof *self, const char *path)
{
    gboolean is_new;
    guint id = mv_numbering_get(&self->mappings, path, &is_new);
    if (is_new) {
        GString *mapping = g_string_new(NULL);
        put_number(mapping, MAPPING_ID, id);
        put_text(self, mapping, MAPPING_FILE, path);
        /* These keep pprof from looking for symbols in this machine's file of that name. */
        for (guint field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
            put_number(mapping, field, TRUE);
        put_part(self->profile, PROFILE_MAPPING, mapping);
    }
    return id;
}

static guint find_function(MvPprof *self, const MvFrame *frame)
{
    g_autofree char *key = mv_function_key(frame);
    gboolean is_new;
    guint id = mv_numbering_get(&self->functions, key, &is_new);
    if (is_new) {
        GString *function = g_string_new(NULL);
        put_number(function, FUNCTION_ID, id);
        put_text(self, function, FUNCTION_NAME, frame->name);
        put_text(self, function, FUNCTION_FILE, frame->file ? frame->file : "");
        put_part(self->profile, PROFILE_FUNCTION, function);
    }
    return id;
}

static guint find_location(MvPprof *self, const MvFrame *frame)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(self->locations, frame));
    if (id)
        return id;
    id = ++self->location_count;
    g_hash_table_insert(self->locations, (gpointer)frame, GUINT_TO_POINTER(id));
    GString *location = g_string_new(NULL), *line = g_string_new(NULL);
    put_number(line, LINE_FUNCTION, find_function(self, frame));
    put_number(line, LINE_NUMBER, frame->line);
    put_number(location, LOCATION_ID, id);
    if (frame->module_path)
        put_number(location, LOCATION_MAPPING, find_mapping(self, frame->module_path));
    put_part(location, LOCATION_LINE, line);
    put_part(self->profile, PROFILE_LOCATION, location);
    return id;
}

static void put_label(MvPprof *self, GString *sample, const char *key, const char *text)
{
    g_autofree char *printable = mv_make_printable(text);
    GString *label = g_string_new(NULL);
    put_text(self, label, LABEL_KEY, key);
    put_text(self, label, LABEL_TEXT, printable);
    put_part(sample, SAMPLE_LABEL, label);
}

/* A baseline counts negative, as in pprof's own -diff_base. */
static void put_sample(MvPprof *self, const MvResult *result, MvMetric metric,
                       const MvStackValue *row, gboolean is_baseline)
{
    const MvProcessInfo *info =
        &g_array_index(result->processes, MvProcessResult, row->process).info;
    if (self->device && metric == MV_METRIC_LIVE && info->end != MT_END_RUNNING)
        return;
    GString *sample = g_string_new(NULL), *locations = g_string_new(NULL);
    g_autoptr(GArray) stack = mv_frame_filter_stack(result->frame_filter, row->node);
    for (guint i = 0; i < stack->len; i++)
        put_varint(locations, find_location(self, g_array_index(stack, MvStackFrame, i).frame));
    put_part(sample, SAMPLE_LOCATIONS, locations);

    GString *values = g_string_new(NULL);
    for (const Column *column = self->columns; column < self->columns + self->column_count;
         column++) {
        guint64 value = MIN(column->counts_blocks ? row->blocks : row->value, G_MAXINT64);
        put_varint(values, column->metric != metric ? 0 : is_baseline ? -value : value);
    }
    put_part(sample, SAMPLE_VALUES, values);

    g_autofree char *pid = g_strdup_printf("%" G_GUINT64_FORMAT, info->pid);
    put_label(self, sample, "process", info->name);
    put_label(self, sample, "pid", pid);
    if (self->device)
        put_label(self, sample, "device", self->device);
    if (is_baseline)
        put_label(self, sample, "pprof::base", "true");
    put_part(self->profile, PROFILE_SAMPLE, sample);
}

static void put_samples(MvPprof *self, const MvResult *result, gboolean is_baseline)
{
    for (guint i = 0; i < self->column_count; i++) {
        MvMetric metric = self->columns[i].metric;
        g_autoptr(GArray) rows =
            self->columns[i].counts_blocks ? NULL : mv_sum_stacks(result, metric);
        for (guint row = 0; rows && row < rows->len; row++)
            put_sample(self, result, metric, &g_array_index(rows, MvStackValue, row), is_baseline);
    }
    g_hash_table_remove_all(self->locations);
}

static void put_type(MvPprof *self, guint field, const char *name, gboolean is_bytes)
{
    GString *type = g_string_new(NULL);
    put_text(self, type, TYPE_NAME, name);
    put_text(self, type, TYPE_UNIT, is_bytes ? "bytes" : "count");
    put_part(self->profile, field, type);
}

/* A device's profile is like Go's: it has the time at which it was asked for, by our clock, and no
 * duration. Pyroscope refuses an old time, and Parca takes a profile with a duration for a delta.
 */
static void put_time(MvPprof *self, const MvResult *result)
{
    if (self->device) {
        put_number(self->profile, PROFILE_TIME_NS, g_get_real_time() * NS_PER_US);
        return;
    }
    const MvDevice *device = &result->device;
    guint64 start_ms = device->segment_wall_ms - device->segment_tick + result->from_tick;
    if (device->segment_wall_ms)
        put_number(self->profile, PROFILE_TIME_NS, start_ms * NS_PER_MS);
    put_number(self->profile, PROFILE_DURATION_NS,
               (result->to_tick - result->from_tick) * NS_PER_MS);
}

static void put_heading(MvPprof *self, const MvResult *result)
{
    for (guint i = 0; i < self->column_count; i++) {
        const Column *column = &self->columns[i];
        put_type(self, PROFILE_SAMPLE_TYPE, column->name,
                 !column->counts_blocks && mv_metric_is_bytes(column->metric));
    }
    const Column *last = &self->columns[self->column_count - 1];
    gboolean is_bytes = mv_metric_is_bytes(last->metric);
    const Column *shown = last;
    while (shown->metric != self->shown)
        shown--;
    put_text(self, self->profile, PROFILE_DEFAULT_TYPE, shown->name);
    put_type(self, PROFILE_PERIOD_TYPE, is_bytes ? "space" : last->name, is_bytes);
    put_number(self->profile, PROFILE_PERIOD, 1);
    put_time(self, result);

    g_autoptr(GPtrArray) problems = mv_describe_problems(result, FALSE);
    for (guint i = 0; i < problems->len; i++)
        put_text(self, self->profile, PROFILE_COMMENT, problems->pdata[i]);
}

/* pprof takes the first mapping for the program. */
static void put_program(MvPprof *self, const MvResult *result)
{
    if (!result->processes->len)
        return;
    const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, 0).info;
    g_autofree char *path = mv_make_printable(info->executable);
    find_mapping(self, path);
}

static gboolean write_gzipped(const GString *data, FILE *out, GError **error)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autofree char *buffer = g_malloc(GZIP_BUFFER_BYTES);
    GConverterResult state = G_CONVERTER_CONVERTED;
    for (gsize offset = 0, taken, made; state != G_CONVERTER_FINISHED; offset += taken) {
        state =
            g_converter_convert(G_CONVERTER(gzip), data->str + offset, data->len - offset, buffer,
                                GZIP_BUFFER_BYTES, G_CONVERTER_INPUT_AT_END, &taken, &made, error);
        if (state == G_CONVERTER_ERROR)
            return FALSE;
        fwrite(buffer, 1, made, out);
    }
    return TRUE;
}

MvPprof *mv_pprof_new(MvMetric shown)
{
    MvPprof *self = g_new0(MvPprof, 1);
    self->shown = shown;
    self->profile = g_string_new(NULL);
    self->locations = g_hash_table_new(NULL, NULL);
    memcpy(self->columns, heap_columns, sizeof heap_columns);
    self->column_count = G_N_ELEMENTS(heap_columns);
    mv_numbering_init(&self->strings);
    mv_numbering_init(&self->mappings);
    mv_numbering_init(&self->functions);
    mv_numbering_get(&self->strings, "", NULL);
    return self;
}

void mv_pprof_free(MvPprof *self)
{
    mv_numbering_clear(&self->strings);
    mv_numbering_clear(&self->mappings);
    mv_numbering_clear(&self->functions);
    g_hash_table_unref(self->locations);
    g_string_free(self->profile, TRUE);
    g_free(self);
}

void mv_pprof_add(MvPprof *self, const MvResult *result, const char *device)
{
    self->device = device;
    if (!self->has_heading) {
        put_heading(self, result);
        put_program(self, result);
    }
    self->has_heading = TRUE;
    put_samples(self, result, FALSE);
}

gboolean mv_pprof_finish(MvPprof *self, FILE *out, GError **error)
{
    for (guint i = 0; i < self->strings.keys->len; i++)
        put_part(self->profile, PROFILE_STRING, g_string_new(self->strings.keys->pdata[i]));
    return write_gzipped(self->profile, out, error);
}

static void choose_metric(MvPprof *self, const MvResult *result, MvMetric metric)
{
    self->column_count = 0;
    if (mv_metric_has_blocks(metric)) {
        const char *name = mv_metric_is_sampled(metric) ? "samples" : "blocks";
        self->columns[self->column_count++] = (Column){ name, metric, TRUE };
    }
    self->columns[self->column_count++] =
        (Column){ mv_result_metric_name(result, metric), metric, FALSE };
}

gboolean mv_write_pprof(const MvWriteOptions *what, FILE *out, GError **error)
{
    g_autoptr(MvPprof) self = mv_pprof_new(what->metric);
    choose_metric(self, what->result, what->metric);
    mv_pprof_add(self, what->result, NULL);
    if (what->baseline)
        put_samples(self, what->baseline, TRUE);
    return mv_pprof_finish(self, out, error);
}
