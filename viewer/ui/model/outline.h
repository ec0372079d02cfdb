/* A call tree as a flat list of its visible rows: those whose ancestors are all expanded. */
#pragma once

#include "viewer/ui/model/selection.h"

typedef struct {
    MvRow *row;
    guint64 id;
    guint depth;
    gboolean is_open;
} MvOutlineRow;

/* A set of the ids of open rows. */
GHashTable *mv_open_rows_new(void);
GHashTable *mv_open_rows_copy(GHashTable *open_rows);
void mv_open_rows_set(GHashTable *open_rows, guint64 id, gboolean is_open);

/* Opens the rows that lead to `row`, and returns the id of `row`. */
guint64 mv_open_rows_reach(GHashTable *open_rows, const MvRow *row);

/* MvOutlineRow, from the top. Expands the tree as far as it is open. */
GArray *mv_outline_new(MvTree *tree, GHashTable *open_rows);
