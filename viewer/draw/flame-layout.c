#include "viewer/draw/flame-layout.h"

enum { MOST_BOXES_ACROSS = 2000, MAX_BOXES = 200 * 1000 };

static double weigh(const MvRow *row)
{
    return (double)row->total + (double)row->cost.total[MV_COLUMN_BASELINE];
}

static MvRow *follow_zoom(MvTree *tree, const char *zoom)
{
    MvRow *row = mv_tree_root(tree);
    g_auto(GStrv) names = g_strsplit(zoom ? zoom : "", "\n", -1);
    for (char **name = names; *name; name++) {
        guint i = 0;
        mv_tree_expand(tree, row);
        while (i < row->child_count && !g_str_equal(row->children[i].frame->name, *name))
            i++;
        if (i == row->child_count)
            break;
        row = &row->children[i];
    }
    return row;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    const MvFrame *left = ((const MvFlameBox *)a)->row->frame;
    const MvFrame *right = ((const MvFlameBox *)b)->row->frame;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->module, right->module);
}

static void add_children(MvFlameLayout *self, MvFlameBox parent, double whole)
{
    guint first = self->boxes->len;
    mv_tree_expand(self->tree, parent.row);
    for (guint i = 0; i < parent.row->child_count; i++) {
        MvRow *row = &parent.row->children[i];
        MvFlameBox box = { row, 0, (float)(weigh(row) / whole), parent.level + 1 };
        if (box.width * MOST_BOXES_ACROSS >= 1)
            g_array_append_val(self->boxes, box);
    }
    MvFlameBox *boxes = (MvFlameBox *)self->boxes->data;
    qsort(boxes + first, self->boxes->len - first, sizeof *boxes, compare_names);
    for (guint i = first; i < self->boxes->len; i++)
        boxes[i].start = i == first ? parent.start : boxes[i - 1].start + boxes[i - 1].width;
}

MvFlameLayout *mv_flame_layout_new(MvTree *tree, const char *zoom)
{
    MvFlameLayout *self = g_new(MvFlameLayout, 1);
    *self = (MvFlameLayout){ mv_tree_ref(tree), g_array_new(FALSE, FALSE, sizeof(MvFlameBox)),
                             g_array_new(FALSE, FALSE, sizeof(guint)) };
    MvFlameBox top = { follow_zoom(tree, zoom), 0, 1, 0 };
    g_array_append_val(self->boxes, top);
    for (guint i = 0; i < self->boxes->len; i++) {
        MvFlameBox box = g_array_index(self->boxes, MvFlameBox, i);
        if (box.level == self->levels->len)
            g_array_append_val(self->levels, i);
        if (self->boxes->len < MAX_BOXES)
            add_children(self, box, MAX(weigh(top.row), 1));
    }
    g_array_append_val(self->levels, self->boxes->len);
    return self;
}

void mv_flame_layout_free(MvFlameLayout *self)
{
    g_array_unref(self->boxes);
    g_array_unref(self->levels);
    mv_tree_unref(self->tree);
    g_free(self);
}

const MvFlameBox *mv_flame_box_at(const MvFlameLayout *self, guint level, double fraction)
{
    if (level >= mv_flame_level_count(self))
        return NULL;
    const guint *starts = &g_array_index(self->levels, guint, level);
    for (guint i = starts[0]; i < starts[1]; i++) {
        const MvFlameBox *box = &g_array_index(self->boxes, MvFlameBox, i);
        if (fraction >= box->start && fraction < box->start + box->width)
            return box;
    }
    return NULL;
}

const MvFlameBox *mv_flame_box_of(const MvFlameLayout *self, const MvRow *row)
{
    for (guint i = 0; i < self->boxes->len; i++) {
        if (g_array_index(self->boxes, MvFlameBox, i).row == row)
            return &g_array_index(self->boxes, MvFlameBox, i);
    }
    return NULL;
}

guint mv_flame_trunk_levels(const MvFlameLayout *self)
{
    guint levels = 0;
    for (guint i = 0; i < self->boxes->len; i++) {
        const MvFlameBox *box = &g_array_index(self->boxes, MvFlameBox, i);
        levels += box->width > 0.9;
    }
    return levels;
}

char *mv_flame_zoom_for(const MvRow *row)
{
    GString *zoom = g_string_new(NULL);
    for (; row->parent; row = row->parent) {
        if (zoom->len)
            g_string_prepend_c(zoom, '\n');
        g_string_prepend(zoom, row->frame->name);
    }
    return g_string_free(zoom, FALSE);
}
