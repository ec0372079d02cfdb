#include "viewer/ui/model/selection.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/analysis/frames/own-frame.h"

enum { LEAST_FOLLOWED_PERCENT = 5, MAX_FOLLOWED_CALLERS = 32 };

static const MvFrame *frame_at(const GArray *stack, guint index)
{
    return g_array_index(stack, MvStackFrame, index).frame;
}

static MvSelection *selection_new(MvResult *result, guint32 node, MvMetric metric, char *summary)
{
    MvSelection *self = g_atomic_rc_box_new0(MvSelection);
    self->result = mv_result_ref(result);
    self->stack = mv_frame_filter_stack(result->frame_filter, node);
    self->metric = metric;
    self->summary = summary;
    return self;
}

MvSelection *mv_selection_new_for_stack(MvResult *result, guint32 node, MvMetric metric,
                                        char *summary)
{
    MvSelection *self = selection_new(result, node, metric, summary);
    self->index = mv_find_own_index(result->frame_filter, self->stack);
    return self;
}

MvSelection *mv_selection_new_for_row(const MvRow *row, gboolean is_bottom_up, MvMetric metric,
                                      char *summary)
{
    MvSelection *self = selection_new(row->result, row->node, metric, summary);
    guint depth = 0, last = self->stack->len - 1;
    for (; row->parent->parent && depth < last; row = row->parent)
        depth++;
    self->index = is_bottom_up ? depth : last - depth;
    return self;
}

MvSelection *mv_selection_new_for_entry(const MvEntry *entry, MvMetric metric, char *summary)
{
    MvSelection *self = selection_new(entry->result, entry->node, metric, summary);
    for (guint i = self->stack->len; i--;) {
        if (g_str_equal(frame_at(self->stack, i)->name, entry->frame->name))
            self->index = i;
    }
    return self;
}

MvSelection *mv_selection_new_for_finding(MvResult *result, const MvFinding *finding)
{
    const MvPart *lead = finding->lead;
    if (!lead->frame)
        return NULL;
    MvMetric metric = lead->leak     ? MV_METRIC_LEAKED
                      : lead->grower ? MV_METRIC_GROWTH
                                     : MV_METRIC_LIVE;
    MvSelection *self = selection_new(result, lead->node, metric, NULL);
    self->index = lead->frame_index;
    return self;
}

MvSelection *mv_selection_new_for_variable(MvResult *result, const MvFrame *frame, char *summary)
{
    MvSelection *self = selection_new(result, 0, MV_METRIC_RETAINED, summary);
    g_array_index(self->stack, MvStackFrame, 0) = (MvStackFrame){ .frame = frame };
    return self;
}

static void clear_selection(gpointer data)
{
    MvSelection *self = data;
    g_array_unref(self->stack);
    mv_result_unref(self->result);
    g_free(self->summary);
}

MvSelection *mv_selection_ref(MvSelection *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_selection_unref(MvSelection *self)
{
    g_atomic_rc_box_release_full(self, clear_selection);
}

const MvFrame *mv_selection_frame(const MvSelection *self)
{
    return frame_at(self->stack, self->index);
}

/* The child with this name, or NULL. Expands `row`. */
static MvRow *find_child(MvTree *tree, MvRow *row, const char *name)
{
    mv_tree_expand(tree, row);
    for (guint i = 0; i < row->child_count; i++) {
        if (g_str_equal(row->children[i].frame->name, name))
            return &row->children[i];
    }
    return NULL;
}

static MvRow *follow_selection(const MvSelection *self, MvTree *tree, gboolean is_bottom_up)
{
    MvRow *row = mv_tree_root(tree);
    guint last = self->stack->len - 1, depth = is_bottom_up ? self->index : last - self->index;
    for (guint i = 0; row && i <= depth; i++)
        row = find_child(tree, row, frame_at(self->stack, is_bottom_up ? i : last - i)->name);
    return row;
}

/* Stops where the cost splits into many small parts, and before the system's libraries. */
static MvRow *follow_heaviest(MvTree *tree, gboolean is_bottom_up)
{
    MvRow *root = mv_tree_root(tree), *row = root, *chosen = NULL;
    for (guint depth = 0; !is_bottom_up || (!chosen && depth < MAX_FOLLOWED_CALLERS); depth++) {
        mv_tree_expand(tree, row);
        if (!row->child_count)
            break;
        double total = (double)row->children->total;
        gboolean is_crumb = total * 100 < (double)root->total * LEAST_FOLLOWED_PERCENT;
        if (depth && (is_crumb || (!is_bottom_up && total < (double)row->self)))
            break;
        row = row->children;
        chosen = mv_frame_is_system(row->frame) ? chosen : row;
    }
    return chosen ? chosen : row != root ? row : NULL;
}

MvRow *mv_selection_find_row(const MvSelection *self, MvTree *tree, gboolean is_bottom_up,
                             gboolean *is_chosen)
{
    MvRow *row = self && self->is_chosen ? follow_selection(self, tree, is_bottom_up) : NULL;
    *is_chosen = row != NULL;
    return row ? row : follow_heaviest(tree, is_bottom_up);
}

char *mv_selection_to_text(const MvSelection *self)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < self->stack->len; i++) {
        const MvFrame *frame = frame_at(self->stack, i);
        if (frame->file && frame->line)
            g_string_append_printf(text, "%s  %s:%u\n", frame->name, frame->file, frame->line);
        else
            g_string_append_printf(text, "%s  %s\n", frame->name, frame->module);
    }
    return g_string_free(text, FALSE);
}

guint64 mv_path_id(guint64 parent_id, const char *name)
{
    guint64 id = (parent_id + g_str_hash(name) + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return id ^ id >> 29;
}

guint64 mv_stack_id(const GArray *stack)
{
    guint64 id = 0;
    for (guint i = stack->len; i--;)
        id = mv_path_id(id, frame_at(stack, i)->name);
    return id;
}
