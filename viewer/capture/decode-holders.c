/* Decodes the rows of holders and pins chunks. */
#include "viewer/base/order.h"
#include "viewer/capture/decode.h"

/* Far more than a collector sends. Later work goes over all steps for each of some rows. */
enum { MAX_STEPS = 1 << 14, MAX_DEPTH = 64, MAX_SUMS = 1 << 15, MAX_EXAMPLES = 1 << 12 };
#define MAX_AMOUNT (G_GUINT64_CONSTANT(1) << 48)

/* Returns the node of the site's stack. */
static guint32 read_site(const MvProcess *process, MtCursor *input, guint32 *site)
{
    guint64 id = mt_cursor_varint(input);
    if (id >= process->ledger.site_count)
        mt_cursor_fail(input);
    *site = id;
    return input->failed ? 0 : process->sites[id].node;
}

static guint64 read_amount(MtCursor *input)
{
    guint64 amount = mt_cursor_varint(input);
    return MIN(amount, MAX_AMOUNT);
}

static guint32 read_module(MvCapture *self, MtCursor *input)
{
    guint64 module = mt_cursor_varint(input);
    if (module && !mv_capture_get_module(self, module))
        mt_cursor_fail(input);
    return module;
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvStepRow *)a)->number, ((const MvStepRow *)b)->number);
}

static gboolean read_step(MvCapture *self, const MvProcess *process, MtCursor *input, GArray *steps)
{
    guint64 number = mt_cursor_varint(input), parent = mt_cursor_varint(input);
    guint64 link = mt_cursor_varint(input);
    if (number > G_MAXUINT32 || parent >= number || steps->len == MAX_STEPS ||
        (steps->len && number <= g_array_index(steps, MvStepRow, steps->len - 1).number))
        return FALSE;
    /* A step with a link that a later version added is left out, with all that follow from it. */
    guint index = 0;
    if (link > MT_LINK_PASSED ||
        (parent &&
         !g_array_binary_search(steps, &(MvStepRow){ .number = parent }, compare_numbers, &index)))
        return TRUE;
    MvStepRow row = { .number = number, .parent = parent ? index + 1 : 0, .link = link };
    row.depth = parent ? g_array_index(steps, MvStepRow, index).depth + 1 : 0;
    if (link == MT_LINK_PASSED)
        mt_cursor_varint(input);
    else
        row.node = read_site(process, input, &row.site);
    row.blocks = read_amount(input);
    row.bytes = read_amount(input);
    row.place = link == MT_LINK_MAPPING ? read_site(process, input, &(guint32){ 0 })
                                        : mt_cursor_varint(input);
    row.span = read_amount(input);
    row.module = read_module(self, input);
    if (input->failed || row.depth > MAX_DEPTH || !parent != (link < MT_LINK_DIRECT))
        return FALSE;
    g_array_append_val(steps, row);
    return mv_capture_spend(self, sizeof row);
}

static gboolean read_sum(MvCapture *self, const MvProcess *process, MtHolderRow type,
                         MtCursor *input, GArray *sums)
{
    MvSumRow row = { .type = type };
    row.node = read_site(process, input, &row.site);
    if (mt_holder_row_has_two_sites(type))
        row.other_node = read_site(process, input, &row.other);
    else
        row.other = mt_cursor_varint(input);
    row.blocks = read_amount(input);
    row.bytes = read_amount(input);
    if (input->failed || sums->len == MAX_SUMS)
        return FALSE;
    if (type != MT_ROW_ROOT_REFERRER || row.other < MT_LINK_DIRECT)
        g_array_append_val(sums, row);
    return mv_capture_spend(self, sizeof row);
}

static gboolean read_example(MvCapture *self, const MvProcess *process, MtCursor *input,
                             GArray *examples)
{
    MvExampleRow row = { .node = read_site(process, input, &(guint32){ 0 }) };
    row.module = read_module(self, input);
    row.vtable = mt_cursor_varint(input);
    MtCursor preview = mt_cursor_take(input, mt_cursor_varint(input));
    if (input->failed || mt_cursor_left(&preview) > MT_MAX_PREVIEW_BYTES ||
        examples->len == MAX_EXAMPLES)
        return FALSE;
    row.preview_bytes = mt_cursor_left(&preview);
    memcpy(row.preview, preview.next, row.preview_bytes);
    g_array_append_val(examples, row);
    return mv_capture_spend(self, sizeof row);
}

gboolean mv_decode_holder_rows(MvCapture *self, const MvProcess *process, MtCursor *input,
                               MvHolderRows *out)
{
    gboolean is_sound = TRUE;
    while (is_sound && mt_cursor_left(input)) {
        guint64 type = mt_cursor_varint(input);
        MtCursor row = mt_cursor_take(input, mt_cursor_varint(input));
        if (input->failed)
            is_sound = FALSE;
        else if (type == MT_ROW_STEP)
            is_sound = read_step(self, process, &row, out->steps);
        else if (type == MT_ROW_EXAMPLE)
            is_sound = read_example(self, process, &row, out->examples);
        else if (type >= MT_ROW_ROOT_REFERRER && type <= MT_ROW_CYCLE)
            is_sound = read_sum(self, process, type, &row, out->sums);
    }
    return is_sound;
}
