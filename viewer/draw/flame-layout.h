/* Where the boxes of a flame graph go. Siblings are in the order of their names, so they keep their
 * places as the figures change. With a baseline, a box is as wide as both sides together. */
#pragma once

#include "viewer/analysis/profile/tree.h"

typedef struct {
    MvRow *row;
    float start; /* These two are fractions of the width. */
    float width;
    guint level;
} MvFlameBox;

typedef struct {
    MvTree *tree;
    GArray *boxes;  /* MvFlameBox, level by level and from the left. The first fills the width. */
    GArray *levels; /* The index of each level's first box, and then the count of boxes. */
} MvFlameLayout;

/* `zoom` has the names that lead to the top box, one a line; it is followed as far as it can be,
 * and may be NULL. Boxes too narrow for any screen are left out. */
MvFlameLayout *mv_flame_layout_new(MvTree *tree, const char *zoom);
void mv_flame_layout_free(MvFlameLayout *self);

static inline guint mv_flame_level_count(const MvFlameLayout *self)
{
    return self->levels->len - 1;
}

/* Each returns NULL if there is none. */
const MvFlameBox *mv_flame_box_at(const MvFlameLayout *self, guint level, double fraction);
const MvFlameBox *mv_flame_box_of(const MvFlameLayout *self, const MvRow *row);

/* How many levels at the top are one box of nearly the whole width. */
guint mv_flame_trunk_levels(const MvFlameLayout *self);

/* The zoom that puts `row` at the top. */
char *mv_flame_zoom_for(const MvRow *row);
