#include "viewer/analysis/holders/paths.h"

#include "viewer/analysis/frames/own-frame.h"
#include "viewer/analysis/holders/holder-names.h"
#include "viewer/base/order.h"

/* A step as it is shown. It stands for the rows that differ only in callers or in threads. */
typedef struct Step {
    struct Step *parent; /* NULL for a root. */
    MvHolder root;
    guint32 node;
    const MvFrame *frame;
    guint64 offset;
    gboolean is_linked;
    guint64 bytes; /* Of the path that ends here. */
    guint64 blocks;
} Step;

typedef struct {
    const MvSubject *subject;
    const MvStepRow *rows;
    Step **of_row;
    GHashTable *by_key;
    GPtrArray *all;
} Tree;

static void free_step(gpointer step)
{
    mv_holder_clear(&((Step *)step)->root);
    g_free(step);
}

/* Takes `key`, and the strings of `step`. */
static Step *intern(Tree *self, char *key, Step step)
{
    Step *found = g_hash_table_lookup(self->by_key, key);
    if (found) {
        found->offset = found->offset == step.offset ? step.offset : 0;
        mv_holder_clear(&step.root);
        g_free(key);
        return found;
    }
    found = g_new(Step, 1);
    *found = step;
    g_ptr_array_add(self->all, found);
    g_hash_table_insert(self->by_key, key, found);
    return found;
}

static Step *find_step(Tree *self, guint index)
{
    if (self->of_row[index])
        return self->of_row[index];
    const MvHolders *holders = self->subject->holders;
    const MvStepRow *row = &self->rows[index];
    Step *parent = row->parent ? find_step(self, row->parent - 1) : NULL;
    if (!parent) {
        MvHolder root = mv_holder_for_root(holders, self->subject->scan, index);
        parent =
            intern(self, g_strdup_printf("%u %s", row->module, root.text), (Step){ .root = root });
    }
    const MvFrame *frame = row->node ? mv_find_own_frame(holders->frame_filter, row->node) : NULL;
    if (row->link == MT_LINK_LINKED && frame && parent->frame &&
        (parent->frame->name == frame->name || parent->frame->is_group || frame->is_group)) {
        parent->is_linked = TRUE;
        return self->of_row[index] = parent;
    }
    const Step step = { .parent = parent,
                        .node = row->node,
                        .frame = frame,
                        .offset = row->link == MT_LINK_DIRECT ? row->place : 0 };
    /* Where there are no lines, one function can only be told from another. */
    char *key = g_strdup_printf("@%p %p %u", (void *)parent,
                                frame ? (const void *)frame->name : NULL, frame ? frame->line : 0);
    return self->of_row[index] = intern(self, key, step);
}

/* What the chosen blocks hold of each other is one step, as a map is with its keys and values. */
static guint find_first_chosen(const Tree *self, guint index)
{
    for (guint parent;
         (parent = self->rows[index].parent) && mv_subject_has_row(self->subject, parent - 1);)
        index = parent - 1;
    return index;
}

static void clear_path(gpointer data)
{
    MvHolderPath *path = data;
    g_array_unref(path->steps);
    g_free(path->text);
}

static MvHolderPath make_path(const MvSubject *subject, const Step *last)
{
    MvHolderPath path = { .steps = mv_holder_array_new(),
                          .bytes = last->bytes,
                          .blocks = last->blocks };
    for (const Step *step = last; step; step = step->parent) {
        MvHolder holder = step->parent ? mv_holder_for_blocks(subject->holders, subject->scan,
                                                              step->node, step->is_linked)
                                       : step->root;
        holder.text = step->parent ? holder.text : g_strdup(holder.text);
        holder.offset = step->offset;
        g_array_prepend_val(path.steps, holder);
    }
    path.text = mv_holders_join(path.steps);
    return path;
}

static int compare_bytes(gconstpointer a, gconstpointer b)
{
    return mv_descending((*(const Step *const *)a)->bytes, (*(const Step *const *)b)->bytes);
}

GArray *mv_list_paths(const MvSubject *subject)
{
    const GArray *rows = subject->scan->holders.steps;
    g_autofree Step **of_row = g_new0(Step *, rows->len);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_step);
    Tree tree = { subject, (const MvStepRow *)rows->data, of_row, by_key, all };
    for (guint i = 0; i < rows->len; i++) {
        const MvStepRow *row = &tree.rows[i];
        if (!row->bytes || !mv_subject_has_row(subject, i))
            continue;
        /* This marks the lists on the way. */
        find_step(&tree, i);
        Step *last = find_step(&tree, find_first_chosen(&tree, i));
        last->bytes += row->bytes;
        last->blocks += row->blocks;
    }
    g_ptr_array_sort(all, compare_bytes);
    GArray *paths = g_array_new(FALSE, FALSE, sizeof(MvHolderPath));
    g_array_set_clear_func(paths, clear_path);
    for (guint i = 0; i < MIN(all->len, MV_MAX_PATHS) && ((Step *)all->pdata[i])->bytes; i++) {
        MvHolderPath path = make_path(subject, all->pdata[i]);
        g_array_append_val(paths, path);
    }
    return paths;
}

gboolean mv_is_mostly_below(const MvScan *scan, guint32 inner, guint32 outer)
{
    const GArray *steps = scan->holders.steps;
    /* By a row's index plus one: whether what it points to is below. */
    g_autofree guint8 *leads_below = g_new0(guint8, steps->len + 1);
    guint64 bytes = 0, below_bytes = 0;
    for (guint i = 0; i < steps->len; i++) {
        const MvStepRow *row = &g_array_index(steps, MvStepRow, i);
        leads_below[i + 1] = leads_below[row->parent] || row->node == outer;
        bytes += row->node == inner ? row->bytes : 0;
        below_bytes += row->node == inner && leads_below[row->parent] ? row->bytes : 0;
    }
    return below_bytes > bytes / 2;
}
