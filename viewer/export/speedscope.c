/* Writes speedscope's own format, with a profile for each process. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/export/common.h"

typedef struct {
    FILE *out;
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
    fputs("\n{\"type\":\"sampled\",\"name\":", self->out);
    mv_write_json_string(name, self->out);
    fprintf(self->out, ",\"unit\":\"%s\",\"samples\":[",
            mv_metric_is_bytes(self->what->metric) ? "bytes" : "none");
    for (guint i = 0; i < count; i++) {
        g_autoptr(GArray) stack = mv_frame_filter_stack(result->frame_filter, rows[i].node);
        fputs(i ? ",\n[" : "\n[", self->out);
        for (guint depth = stack->len; depth--;) {
            fprintf(self->out, depth ? "%u," : "%u]",
                    find_function(self, g_array_index(stack, MvStackFrame, depth).frame));
        }
    }
    fputs("],\n\"weights\":[", self->out);
    guint64 sum = 0;
    for (guint i = 0; i < count; i++) {
        fprintf(self->out, "%s%" G_GUINT64_FORMAT, i ? "," : "", rows[i].value);
        sum += rows[i].value;
    }
    fprintf(self->out, "],\"startValue\":0,\"endValue\":%" G_GUINT64_FORMAT "}", sum);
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
        fputs(first ? "," : "", self->out);
        write_profile(self,
                      &g_array_index(result->processes, MvProcessResult, rows[first].process).info,
                      rows + first, end - first);
    }
    return heaviest;
}

static void write_frames(const Writer *self)
{
    for (guint i = 0; i < self->frames->len; i++) {
        const MvFrame *frame = self->frames->pdata[i];
        fputs(i ? ",\n{\"name\":" : "\n{\"name\":", self->out);
        mv_write_json_string(frame->name, self->out);
        fputs(",\"file\":", self->out);
        mv_write_json_string(frame->file ? frame->file : frame->module, self->out);
        putc('}', self->out);
    }
}

gboolean mv_write_speedscope(const MvWriteOptions *what, FILE *out, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    Writer self = { out, what, .numbers = numbers, .frames = frames };
    mv_numbering_init(&self.functions);
    g_autofree char *command = mv_describe_command(what->result);
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"memview@" PACKAGE_VERSION "\",\"name\":",
          out);
    mv_write_json_string(command, out);
    fputs(",\"profiles\":[", out);
    guint heaviest = write_profiles(&self);
    fprintf(out, "],\n\"activeProfileIndex\":%u,\"shared\":{\"frames\":[", heaviest);
    write_frames(&self);
    fputs("]}}\n", out);
    mv_numbering_clear(&self.functions);
    return TRUE;
}
