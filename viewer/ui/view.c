#include "viewer/ui/view.h"

enum { MAX_LISTED_PROCESSES = 50, MAX_OPENED_DEPTH = 100, LEAST_OPENED_PERCENT = 5 };

gpointer mv_row_id(const MvRow *row, gconstpointer parent_id)
{
    const gsize multiplier = (gsize)G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    gsize id = (GPOINTER_TO_SIZE(parent_id) + GPOINTER_TO_SIZE(row->frame->name)) * multiplier;
    return GSIZE_TO_POINTER(((id ^ id >> 29) + GPOINTER_TO_SIZE(row->frame->module)) * multiplier);
}

MvRow *mv_tree_follow_heaviest(MvTree *tree, MvRow *row, guint depth)
{
    mv_tree_expand(tree, row);
    if (!row->children || depth == MAX_OPENED_DEPTH)
        return NULL;
    double percent = 100.0 * (double)row->children->total / (double)mv_tree_root(tree)->total;
    gboolean matters = percent >= LEAST_OPENED_PERCENT && row->children->total >= row->self;
    /* Bottom-up, a first-level row's own share is the very one that its callers split. */
    return !row->parent || matters || (row->self == row->total && percent >= LEAST_OPENED_PERCENT)
               ? row->children
               : NULL;
}

static void expand_open_rows(MvTree *tree, MvRow *row, gpointer id, GHashTable *open_rows)
{
    mv_tree_expand(tree, row);
    for (guint i = 0; i < row->child_count; i++) {
        gpointer child_id = mv_row_id(&row->children[i], id);
        if (g_hash_table_contains(open_rows, child_id))
            expand_open_rows(tree, &row->children[i], child_id, open_rows);
    }
}

static int compare_peaks(gconstpointer a, gconstpointer b)
{
    guint64 left = (*(const MvProcess *const *)a)->ledger.peak_bytes;
    guint64 right = (*(const MvProcess *const *)b)->ledger.peak_bytes;
    return (left < right) - (left > right);
}

static GArray *list_processes(const MvQuery *query, const MvCapture *capture)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < capture->processes->len; i++) {
        if (mv_query_selects(&(MvQuery){ .pid = query->pid }, capture->processes->pdata[i]))
            g_ptr_array_add(sorted, capture->processes->pdata[i]);
    }
    g_ptr_array_sort(sorted, compare_peaks);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvProcessInfo));
    for (guint i = 0; i < sorted->len; i++) {
        const MvProcess *process = sorted->pdata[i];
        if (i < MAX_LISTED_PROCESSES || process->info.serial == query->serial)
            g_array_append_val(list, process->info);
    }
    return list;
}

MvView *mv_view_new(const MvViewRequest *request, MvCapture *capture, MvResolver *resolver,
                    GHashTable *open_rows, GCancellable *cancellable, GError **error)
{
    MvQuery query = request->query;
    query.stack_metrics = 1U << request->metric;
    query.resolver = resolver;
    MvResult *result = mv_query_run(&query, capture, cancellable, error);
    if (!result)
        return NULL;
    MvView *self = g_atomic_rc_box_new0(MvView);
    self->request = *request;
    self->result = result;
    self->tree = mv_tree_new(result, request->metric, resolver, request->tree_flags);
    MvRow *row = mv_tree_root(self->tree);
    expand_open_rows(self->tree, row, NULL, open_rows);
    for (guint depth = 0; row; depth++)
        row = mv_tree_follow_heaviest(self->tree, row, depth);
    self->timeline = mv_timeline_new(&query, capture);
    self->processes = list_processes(&query, capture);
    self->symbol_warnings = mv_resolver_list_warnings(resolver);
    self->indexed_bytes = capture->offset;
    self->is_in_sync = !capture->in_gap && !capture->damage;
    return self;
}

static void clear_view(gpointer data)
{
    MvView *self = data;
    mv_tree_unref(self->tree);
    mv_result_unref(self->result);
    g_free(self->timeline);
    g_array_unref(self->processes);
    g_ptr_array_unref(self->symbol_warnings);
}

MvView *mv_view_ref(MvView *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_view_unref(MvView *self)
{
    g_atomic_rc_box_release_full(self, clear_view);
}
