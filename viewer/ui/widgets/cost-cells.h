/* The cells that every table of functions has. */
#pragma once

#include "viewer/ui/model/view.h"
#include "viewer/ui/widgets/table.h"

/* For the fields before MV_FIELD_NAME. */
void mv_fill_cost_cell(const MvView *view, const MvCost *cost, MvCostField field,
                       MvCellContent *out);
void mv_fill_change_cell(const MvView *view, MvMetric metric, guint64 before, guint64 after,
                         MvCellContent *out);
void mv_fill_name_cell(const MvFrame *frame, gboolean is_guessed, MvCellContent *out);
/* Between builds that differ, the frames with no name count under that of their module. */
void mv_fill_entry_cell(const MvEntry *entry, const MvFrame *frame, gboolean is_guessed,
                        MvCellContent *out);
void mv_fill_place_cell(const MvFrame *frame, MvCellContent *out);

/* Shows the columns for which the view has figures. */
void mv_table_show_cost_columns(MvTable *table, const MvView *view);
