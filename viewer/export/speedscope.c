/* Writes speedscope's own format, with a profile for each process. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/export/common.h"
#include "viewer/report/json.h"

typedef struct {
    MvJsonStream profiles;
    const MvWriteOptions *what;
    MvNumbering functions;
    GHashTable *numbers; /* By MvFrame. */
    GPtrArray *frames;   /* One MvFrame of each function. */
} Writer;

static guint find_function(Writer *self, const MvFrame *frame)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, frame));
    if (!number) {
        g_autofree char *key = mv_function_key(frame);
        gboolean is_new;
        number = mv_numbering_get(&self->functions, key, &is_new);
        g_hash_table_insert(self->numbers, (gpointer)frame, GUINT_TO_POINTER(number));
        if (is_new)
            g_ptr_array_add(self->frames, (gpointer)frame);
    }
    return number - 1;
}

static void write_profile(Writer *self, const MvProcessInfo *info, const MvStackValue *rows,
                          guint count)
{
    const MvResult *result = self->what->result;
    g_autofree char *process = info ? mv_describe_process(info) : g_strdup("-");
    g_autofree char *name =
        g_strconcat(process, ": ", mv_result_metric_name(result, self->what->metric), NULL);
    g_autoptr(JsonObject) head = json_object_new();
    json_object_set_string_member(head, "type", "sampled");
    mv_json_set_printable(head, "name", name);
    json_object_set_string_member(head, "unit",
                                  mv_metric_is_bytes(self->what->metric) ? "bytes" : "none");

    MvJsonStream samples = mv_json_stream_begin_item(&self->profiles, head, "samples");
    g_autoptr(JsonObject) tail = json_object_new();
    JsonArray *weights = mv_json_set_array(tail, "weights");
    guint64 sum = 0;
    for (guint i = 0; i < count; i++) {
        g_autoptr(GArray) stack = mv_frame_filter_stack(result->frame_filter, rows[i].node);
        g_autoptr(JsonArray) sample = json_array_sized_new(stack->len);
        for (guint depth = stack->len; depth--;)
            json_array_add_int_element(
                sample, find_function(self, g_array_index(stack, MvStackFrame, depth).frame));
        mv_json_stream_add_array(&samples, sample);
        json_array_add_int_element(weights, (gint64)MIN(rows[i].value, G_MAXINT64));
        sum += rows[i].value;
    }
    mv_json_set_number(tail, "startValue", 0);
    mv_json_set_number(tail, "endValue", sum);
    mv_json_stream_end(&samples, tail);
}

/* Returns the index of the heaviest. */
static guint write_profiles(Writer *self)
{
    const MvResult *result = self->what->result;
    g_autoptr(GArray) stacks = mv_sum_stacks(result, self->what->metric);
    const MvStackValue *rows = (const MvStackValue *)stacks->data;
    if (!stacks->len)
        write_profile(self, NULL, NULL, 0); /* speedscope refuses a file with none. */
    guint heaviest = 0;
    guint64 highest = 0;
    for (guint first = 0, end = 0, index = 0; first < stacks->len; first = end, index++) {
        guint64 sum = 0;
        for (; end < stacks->len && rows[end].process == rows[first].process; end++)
            sum += rows[end].value;
        heaviest = sum > highest ? index : heaviest;
        highest = MAX(highest, sum);
        write_profile(self,
                      &g_array_index(result->processes, MvProcessResult, rows[first].process).info,
                      rows + first, end - first);
    }
    return heaviest;
}

static void add_frames(const Writer *self, JsonArray *array)
{
    for (guint i = 0; i < self->frames->len; i++) {
        const MvFrame *frame = self->frames->pdata[i];
        JsonObject *item = mv_json_add_object(array);
        mv_json_set_printable(item, "name", frame->name);
        mv_json_set_printable(item, "file", frame->file ? frame->file : frame->module);
    }
}

gboolean mv_write_speedscope(const MvWriteOptions *what, FILE *out, G_GNUC_UNUSED GError **error)
{
    g_autofree char *command = mv_describe_command(what->result);
    g_autoptr(JsonObject) head = json_object_new();
    json_object_set_string_member(head, "$schema",
                                  "https://www.speedscope.app/file-format-schema.json");
    json_object_set_string_member(head, "exporter", "memview@" PACKAGE_VERSION);
    mv_json_set_printable(head, "name", command);

    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    Writer self = { mv_json_stream_begin(head, "profiles", MV_JSON_COMPACT, out), what,
                    .numbers = numbers, .frames = frames };
    mv_numbering_init(&self.functions);
    g_autoptr(JsonObject) tail = json_object_new();
    mv_json_set_number(tail, "activeProfileIndex", write_profiles(&self));
    add_frames(&self, mv_json_set_array(mv_json_set_object(tail, "shared"), "frames"));
    mv_json_stream_end(&self.profiles, tail);
    mv_numbering_clear(&self.functions);
    return TRUE;
}
