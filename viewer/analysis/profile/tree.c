#include "viewer/analysis/profile/tree.h"

#include "viewer/base/order.h"

#include <stdlib.h>

/* A row holds the calls that have its entry and its path. */
struct MvTreeCursor {
    guint32 call;
    guint32 origin; /* The call whose cost it carries. Top-down, that is the same one. */
};

struct MvTree {
    MvProfile *profile;
    gboolean is_bottom_up;
    guint64 *const *carried; /* The profile's totals or selves. */
    guint32 *positions;      /* By entry, while rows are made: its row, from 1. */
    MvRow root;
};

static void push_next(const MvTree *self, GArray *cursors, MvTreeCursor cursor)
{
    const MvCall *calls = self->profile->calls;
    if (self->is_bottom_up) {
        cursor.call = calls[cursor.call].caller;
        if (cursor.call)
            g_array_append_val(cursors, cursor);
        return;
    }
    for (guint32 callee = calls[cursor.call].first_callee; callee; callee = calls[callee].next)
        g_array_append_vals(cursors, &(MvTreeCursor){ callee, callee }, 1);
}

static void add_cost(const MvTree *self, MvRow *row, MvTreeCursor cursor)
{
    const MvProfile *profile = self->profile;
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        if (!profile->has_column[column])
            continue;
        row->cost.total[column] += self->carried[column][cursor.origin];
        if (cursor.call == cursor.origin)
            row->cost.self[column] += profile->call_selves[column][cursor.call];
    }
}

static void sum_row(const MvTree *self, MvRow *row)
{
    const MvProfile *profile = self->profile;
    const guint64 *values = self->carried[MV_COLUMN_VALUE];
    MvTreeCursor heaviest = row->cursors[0];
    for (guint i = 0; i < row->cursor_count; i++) {
        MvTreeCursor cursor = row->cursors[i];
        const MvCall *call = &profile->calls[cursor.call];
        heaviest = values[cursor.origin] > values[heaviest.origin] ? cursor : heaviest;
        add_cost(self, row, cursor);
        row->is_guessed |= call->is_guessed;
        row->has_children |= (self->is_bottom_up ? call->caller : call->first_callee) != 0;
    }
    const MvCall *end = &profile->calls[heaviest.origin];
    if (self->carried == profile->call_totals)
        end = &profile->calls[end->heaviest];
    row->frame = profile->calls[heaviest.call].frame;
    row->node = end->node;
    row->result = mv_profile_owner(profile, end);
    row->total = row->cost.total[MV_COLUMN_VALUE];
    row->self = row->cost.self[MV_COLUMN_VALUE];
}

static int compare_rows(const void *a, const void *b)
{
    const MvRow *left = a, *right = b;
    int order = mv_descending(left->total, right->total);
    order = order ? order : strcmp(left->entry->name, right->entry->name);
    return order ? order : strcmp(left->frame->module, right->frame->module);
}

/* Makes a row for each entry, with its count of cursors. */
static void list_children(const MvTree *self, MvRow *row, const GArray *cursors)
{
    const MvProfile *profile = self->profile;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MvRow));
    for (guint i = 0; i < cursors->len; i++) {
        guint32 entry = profile->calls[g_array_index(cursors, MvTreeCursor, i).call].entry;
        if (!self->positions[entry]) {
            MvRow child = { row, .entry = &profile->entries[entry] };
            self->positions[entry] = g_array_append_val(rows, child)->len;
        }
        g_array_index(rows, MvRow, self->positions[entry] - 1).cursor_count++;
    }
    row->child_count = rows->len;
    row->children = (MvRow *)g_array_free(rows, FALSE);
}

static void make_children(const MvTree *self, MvRow *row, const GArray *cursors)
{
    if (!cursors->len)
        return;
    list_children(self, row, cursors);
    MvTreeCursor *next = row->child_cursors = g_new0(MvTreeCursor, cursors->len);
    for (guint i = 0; i < row->child_count; i++) {
        row->children[i].cursors = next;
        next += row->children[i].cursor_count;
        row->children[i].cursor_count = 0;
    }
    for (guint i = 0; i < cursors->len; i++) {
        MvTreeCursor cursor = g_array_index(cursors, MvTreeCursor, i);
        MvRow *child = &row->children[self->positions[self->profile->calls[cursor.call].entry] - 1];
        child->cursors[child->cursor_count++] = cursor;
    }
    for (guint i = 0; i < row->child_count; i++) {
        self->positions[row->children[i].entry - self->profile->entries] = 0;
        sum_row(self, &row->children[i]);
    }
    qsort(row->children, row->child_count, sizeof(MvRow), compare_rows);
}

static gboolean has_own_cost(const MvProfile *profile, guint32 call)
{
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        if (mv_profile_self(profile, call, column))
            return TRUE;
    }
    return FALSE;
}

void mv_tree_expand(MvTree *self, MvRow *row)
{
    if (row->children || !row->has_children)
        return;
    g_autoptr(GArray) cursors = g_array_new(FALSE, FALSE, sizeof(MvTreeCursor));
    if (self->is_bottom_up && !row->entry) {
        for (guint32 call = 1; call < self->profile->call_count; call++) {
            if (has_own_cost(self->profile, call))
                g_array_append_vals(cursors, &(MvTreeCursor){ call, call }, 1);
        }
    }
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

static void plant_root(MvTree *self, const MvEntry *entry)
{
    const MvProfile *profile = self->profile;
    GArray *cursors = g_array_new(FALSE, FALSE, sizeof(MvTreeCursor));
    if (!entry)
        g_array_append_vals(cursors, &(MvTreeCursor){ 0 }, 1);
    for (guint32 id = 1; entry && id < profile->call_count; id++) {
        const MvCall *call = &profile->calls[id];
        if (&profile->entries[call->entry] == entry && !call->is_recursive)
            g_array_append_vals(cursors, &(MvTreeCursor){ id, id }, 1);
    }
    self->root = (MvRow){ .entry = entry, .cursor_count = cursors->len };
    self->root.cursors = (MvTreeCursor *)g_array_free(cursors, FALSE);
    self->carried = profile->call_totals;
    sum_row(self, &self->root);
    if (self->is_bottom_up && !entry) {
        self->carried = profile->call_selves;
        self->root.has_children = profile->call_count > 1;
    }
}

MvTree *mv_tree_new_for_profile(MvProfile *profile, MvTreeFlags flags, const MvEntry *root)
{
    MvTree *self = g_atomic_rc_box_new0(MvTree);
    self->profile = mv_profile_ref(profile);
    self->is_bottom_up = flags == MV_TREE_BOTTOM_UP;
    self->positions = g_new0(guint32, profile->entry_count);
    plant_root(self, root);
    mv_tree_expand(self, &self->root);
    return self;
}

static void clear_tree(gpointer data)
{
    MvTree *self = data;
    mv_row_collapse(&self->root);
    g_free(self->root.cursors);
    g_free(self->positions);
    mv_profile_unref(self->profile);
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
