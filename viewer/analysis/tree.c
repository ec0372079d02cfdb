#include "viewer/analysis/tree.h"

#include <stdlib.h>

/* A place in some stacks. A row holds the places that have its function and its path. */
struct MvTreeCursor {
    const MvFrame *frame;
    guint64 value;
    guint32 node;
    guint32 frames_left; /* Of this node, in the tree's direction. */
};

/* The part of the capture's tree that the result uses, by node id. */
typedef struct {
    guint64 self;
    guint64 total;
    guint32 first_child;
    guint32 next_sibling;
} Branch;

struct MvTree {
    MvResolver *resolver;
    const MvNodes *nodes;
    MvTreeFlags flags;
    Branch *branches;
    MvRow root;
};

static void push_node(MvTree *self, GArray *cursors, guint32 node, guint64 value)
{
    MvFrames frames = mv_resolver_frames(self->resolver, node);
    if (frames.count) {
        guint last = frames.count - 1;
        MvTreeCursor cursor = { &frames.frames[self->flags & MV_TREE_BOTTOM_UP ? 0 : last], value,
                                node, last };
        g_array_append_val(cursors, cursor);
    }
}

static void push_callees(MvTree *self, GArray *cursors, guint32 node)
{
    const Branch *branches = self->branches;
    for (guint32 child = branches[node].first_child; child; child = branches[child].next_sibling) {
        guint count = cursors->len;
        push_node(self, cursors, child, branches[child].total);
        if (cursors->len == count) /* The entry marker, which is only ever a root. */
            push_callees(self, cursors, child);
    }
}

static void push_next(MvTree *self, GArray *cursors, MvTreeCursor cursor)
{
    gboolean is_bottom_up = self->flags & MV_TREE_BOTTOM_UP;
    guint32 parent = mv_nodes_get(self->nodes, cursor.node)->parent;
    if (cursor.frames_left) {
        cursor.frames_left--;
        cursor.frame += is_bottom_up ? 1 : -1;
        g_array_append_val(cursors, cursor);
    } else if (is_bottom_up && parent) {
        push_node(self, cursors, parent, cursor.value);
    } else if (!is_bottom_up && cursor.node) {
        push_callees(self, cursors, cursor.node);
    }
}

static gboolean has_next(const MvTree *self, const MvTreeCursor *cursor)
{
    if (cursor->frames_left || !cursor->node)
        return cursor->frames_left != 0;
    if (!(self->flags & MV_TREE_BOTTOM_UP))
        return self->branches[cursor->node].first_child != 0;
    const MvNode *node = mv_nodes_get(self->nodes, cursor->node);
    return node->parent &&
           (node->root != MT_MARKER_ENTRY || mv_nodes_get(self->nodes, node->parent)->parent);
}

static guint hash_function(gconstpointer frame)
{
    return g_direct_hash(((const MvFrame *)frame)->name);
}

static gboolean names_equal(gconstpointer a, gconstpointer b)
{
    return ((const MvFrame *)a)->name == ((const MvFrame *)b)->name;
}

static gboolean functions_equal(gconstpointer a, gconstpointer b)
{
    return names_equal(a, b) && ((const MvFrame *)a)->module == ((const MvFrame *)b)->module;
}

/* Returns a row for each function with its cursor count, and in `row_of` each cursor's row. */
static GArray *group_by_function(const MvTree *self, const GArray *cursors, guint *row_of)
{
    GArray *rows = g_array_new(FALSE, TRUE, sizeof(MvRow));
    g_autoptr(GHashTable) positions = g_hash_table_new(
        hash_function, self->flags & MV_TREE_IGNORE_MODULES ? names_equal : functions_equal);
    for (guint i = 0; i < cursors->len; i++) {
        const MvFrame *frame = g_array_index(cursors, MvTreeCursor, i).frame;
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, frame));
        if (!position) {
            position = g_array_set_size(rows, rows->len + 1)->len;
            g_hash_table_insert(positions, (gpointer)frame, GUINT_TO_POINTER(position));
        }
        row_of[i] = position - 1;
        g_array_index(rows, MvRow, position - 1).cursor_count++;
    }
    return rows;
}

static void sum_row(const MvTree *self, MvRow *row)
{
    guint64 heaviest = 0;
    for (guint i = 0; i < row->cursor_count; i++) {
        const MvTreeCursor *cursor = &row->cursors[i];
        if (!row->frame || cursor->value > heaviest) {
            heaviest = cursor->value;
            row->frame = cursor->frame;
        }
        row->total += cursor->value;
        if (self->flags & MV_TREE_BOTTOM_UP)
            row->self += row->parent->parent ? 0 : cursor->value;
        else if (!cursor->frames_left)
            row->self += self->branches[cursor->node].self;
        row->is_guessed |= mv_nodes_get(self->nodes, cursor->node)->how == MT_HOW_SCAN;
        row->has_children = row->has_children || has_next(self, cursor);
    }
}

static int compare_rows(const void *a, const void *b)
{
    const MvRow *left = a, *right = b;
    if (left->total != right->total)
        return left->total > right->total ? -1 : 1;
    int order = strcmp(left->frame->name, right->frame->name);
    return order ? order : strcmp(left->frame->module, right->frame->module);
}

static void make_children(const MvTree *self, MvRow *row, const GArray *cursors)
{
    if (!cursors->len)
        return;
    g_autofree guint *row_of = g_new(guint, cursors->len);
    GArray *rows = group_by_function(self, cursors, row_of);
    row->child_count = rows->len;
    row->children = (MvRow *)g_array_free(rows, FALSE);
    row->child_cursors = g_new(MvTreeCursor, cursors->len);

    MvTreeCursor *next = row->child_cursors;
    for (guint i = 0; i < row->child_count; i++) {
        MvRow *child = &row->children[i];
        child->parent = row;
        child->cursors = next;
        next += child->cursor_count;
        child->cursor_count = 0;
    }
    for (guint i = 0; i < cursors->len; i++) {
        MvRow *child = &row->children[row_of[i]];
        child->cursors[child->cursor_count++] = g_array_index(cursors, MvTreeCursor, i);
    }
    for (guint i = 0; i < row->child_count; i++)
        sum_row(self, &row->children[i]);
    qsort(row->children, row->child_count, sizeof(MvRow), compare_rows);
}

void mv_tree_expand(MvTree *self, MvRow *row)
{
    if (row->children || !row->has_children)
        return;
    g_autoptr(GArray) cursors = g_array_new(FALSE, FALSE, sizeof(MvTreeCursor));
    for (guint i = 0; i < row->cursor_count; i++)
        push_next(self, cursors, row->cursors[i]);
    make_children(self, row, cursors);
}

/* Without recursion: a stack is thousands of frames deep, times its inlined ones. */
void mv_row_collapse(MvRow *top)
{
    for (MvRow *row = top; row != top->parent;) {
        if (row->child_count) {
            row = &row->children[--row->child_count];
        } else {
            g_clear_pointer(&row->children, g_free);
            g_clear_pointer(&row->child_cursors, g_free);
            row = row->parent;
        }
    }
}

static void link_branches(MvTree *self, const GArray *stacks)
{
    guint32 last = 0;
    for (guint i = 0; i < stacks->len; i++)
        last = MAX(last, g_array_index(stacks, MvStackValue, i).node);
    Branch *branches = self->branches = g_new0(Branch, last + 1);
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        branches[mv_resolver_leaf(self->resolver, stack->node)].self += stack->value;
    }
    for (guint32 node = last; node; node--) {
        Branch *branch = &branches[node];
        if (!branch->self && !branch->first_child)
            continue;
        Branch *parent = &branches[mv_nodes_get(self->nodes, node)->parent];
        branch->total += branch->self;
        parent->total += branch->total;
        branch->next_sibling = parent->first_child;
        parent->first_child = node;
    }
}

MvTree *mv_tree_new(const MvResult *result, MvMetric metric, MvResolver *resolver,
                    MvTreeFlags flags)
{
    MvTree *self = g_atomic_rc_box_new0(MvTree);
    self->resolver = mv_resolver_ref(resolver);
    self->nodes = result->capture->nodes;
    self->flags = flags;
    self->root.total = result->figures.metrics[metric];

    const GArray *stacks = result->stacks[metric];
    g_autoptr(GArray) cursors = g_array_new(FALSE, FALSE, sizeof(MvTreeCursor));
    if (flags & MV_TREE_BOTTOM_UP) {
        for (guint i = 0; i < stacks->len; i++) {
            const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
            push_node(self, cursors, mv_resolver_leaf(resolver, stack->node), stack->value);
        }
    } else {
        link_branches(self, stacks);
        push_callees(self, cursors, 0);
        if (self->branches[0].self)
            push_node(self, cursors, 0, self->branches[0].self);
    }
    make_children(self, &self->root, cursors);
    self->root.has_children = cursors->len > 0;
    return self;
}

static void clear_tree(gpointer data)
{
    MvTree *self = data;
    mv_row_collapse(&self->root);
    g_free(self->branches);
    mv_resolver_unref(self->resolver);
}

MvTree *mv_tree_ref(MvTree *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_tree_unref(MvTree *self)
{
    g_atomic_rc_box_release_full(self, clear_tree);
}

MvRow *mv_tree_root(MvTree *self)
{
    return &self->root;
}
