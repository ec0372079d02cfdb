#include "viewer/analysis/profile/annotation.h"

#include "viewer/analysis/frames/frame-names.h"
#include "viewer/base/order.h"

/* The spots that one of the resolver's frames stands for. */
typedef struct {
    MvAnnotation *function;
    guint line;
    guint address;
} Site;

typedef struct {
    const MvResult *result;
    const char *pattern;
    GPtrArray *functions;
    GHashTable *sites;   /* By frame; NULL if it does not match. */
    guint8 *lacks_match; /* By node: nothing from there to the root matches. */
    guint stack;
} Annotator;

static void free_annotation(gpointer data)
{
    MvAnnotation *self = data;
    g_array_unref(self->lines);
    g_array_unref(self->addresses);
    g_free(self);
}

static MvAnnotation *find_function(Annotator *self, const MvFrame *frame)
{
    for (guint i = self->functions->len; i--;) {
        MvAnnotation *function = self->functions->pdata[i];
        if (function->frame->name == frame->name && function->frame->module == frame->module)
            return function;
    }
    MvAnnotation *function = g_new0(MvAnnotation, 1);
    function->frame = frame;
    function->lines = g_array_new(FALSE, FALSE, sizeof(MvHotSpot));
    function->addresses = g_array_new(FALSE, FALSE, sizeof(MvHotSpot));
    g_ptr_array_add(self->functions, function);
    return function;
}

static guint find_line(GArray *lines, const MvHotSpot *spot)
{
    for (guint i = 0; i < lines->len; i++) {
        const MvFrame *frame = g_array_index(lines, MvHotSpot, i).frame;
        if (frame->file == spot->frame->file && frame->line == spot->frame->line)
            return i;
    }
    return g_array_append_vals(lines, spot, 1)->len - 1;
}

static const Site *find_site(Annotator *self, const MvNode *node, const MvFrame *frame)
{
    gpointer known;
    if (g_hash_table_lookup_extended(self->sites, frame, NULL, &known))
        return known;
    Site *site = NULL;
    if (node->how != MT_HOW_MARKER && !frame->is_group &&
        mv_function_matches(self->pattern, frame)) {
        MvHotSpot spot = { frame, node->module, node->address,
                           .is_return_address = node->how != MT_HOW_INTERRUPTED };
        site = g_new(Site, 1);
        site->function = find_function(self, frame);
        site->line = find_line(site->function->lines, &spot);
        site->address = g_array_append_val(site->function->addresses, spot)->len - 1;
    }
    g_hash_table_insert(self->sites, (gpointer)frame, site);
    return site;
}

/* A recursive stack counts once. */
static void charge(const Annotator *self, MvHotSpot *spot, MvColumn column, guint64 value)
{
    spot->values[column] += spot->stack == self->stack ? 0 : value;
    spot->stack = self->stack;
}

/* Returns whether any frame matches. */
static gboolean charge_stack(Annotator *self, guint32 id, MvColumn column, guint64 value)
{
    if (!id || self->lacks_match[id])
        return FALSE;
    const MvNode *node = mv_nodes_get(self->result->capture->nodes, id);
    gboolean has_match = charge_stack(self, node->parent, column, value);
    MvFrames frames = mv_resolver_frames(self->result->query.resolver, id);
    for (guint i = 0; i < frames.count; i++) {
        const Site *site = find_site(self, node, &frames.frames[i]);
        if (!site)
            continue;
        charge(self, &site->function->whole, column, value);
        charge(self, &g_array_index(site->function->lines, MvHotSpot, site->line), column, value);
        charge(self, &g_array_index(site->function->addresses, MvHotSpot, site->address), column,
               value);
        has_match = TRUE;
    }
    self->lacks_match[id] = !has_match;
    return has_match;
}

static void charge_stacks(Annotator *self, const GArray *stacks, MvColumn column)
{
    for (guint i = 0; stacks && i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        self->stack++;
        charge_stack(self, stack->node, column, stack->value);
    }
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    const MvFrame *left = ((const MvHotSpot *)a)->frame, *right = ((const MvHotSpot *)b)->frame;
    int order = g_strcmp0(left->file, right->file);
    return order ? order : mv_ascending(left->line, right->line);
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    const MvHotSpot *left = a, *right = b;
    int order = mv_ascending(left->module, right->module);
    return order ? order : mv_ascending(left->address, right->address);
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    const guint64 *left = (*(const MvAnnotation *const *)a)->whole.values;
    const guint64 *right = (*(const MvAnnotation *const *)b)->whole.values;
    int order = mv_descending(left[MV_COLUMN_VALUE], right[MV_COLUMN_VALUE]);
    return order ? order : mv_descending(left[MV_COLUMN_CPU], right[MV_COLUMN_CPU]);
}

GPtrArray *mv_annotate(const MvResult *result, MvMetric metric, const char *pattern)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(free_annotation);
    g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree guint8 *lacks_match = g_new0(guint8, result->capture->nodes->count);
    Annotator self = { result, pattern, functions, sites, .lacks_match = lacks_match };
    charge_stacks(&self, result->stacks[metric], MV_COLUMN_VALUE);
    charge_stacks(&self, result->stacks[MV_METRIC_CPU], MV_COLUMN_CPU);
    for (guint i = 0; i < functions->len; i++) {
        MvAnnotation *function = functions->pdata[i];
        g_array_sort(function->lines, compare_lines);
        g_array_sort(function->addresses, compare_addresses);
    }
    g_ptr_array_sort(functions, compare_functions);
    return functions;
}
