#include "viewer/capture/findings.h"

static void free_scan(gpointer data)
{
    MvScan *scan = data;
    g_array_unref(scan->rows);
    mv_holder_rows_clear(&scan->holders);
    g_free(scan);
}

static void free_residency(gpointer data)
{
    MvResidency *residency = data;
    g_array_unref(residency->cells);
    mv_holder_rows_clear(&residency->pins);
    g_free(residency);
}

MvFindings *mv_findings_new(void)
{
    MvFindings *self = g_new0(MvFindings, 1);
    self->scans = g_ptr_array_new_with_free_func(free_scan);
    self->residencies = g_ptr_array_new_with_free_func(free_residency);
    self->generations = g_array_new(FALSE, FALSE, sizeof(MvGenerationRow));
    mv_history_init(&self->history);
    self->pending_rows = g_array_new(FALSE, FALSE, sizeof(MvLeakRow));
    self->pending_cells = g_array_new(FALSE, FALSE, sizeof(MvHeapCell));
    self->pending_holders = mv_holder_rows_new();
    self->pending_pins = mv_holder_rows_new();
    return self;
}

void mv_findings_free(MvFindings *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->scans);
    g_ptr_array_unref(self->residencies);
    g_array_unref(self->generations);
    mv_history_clear(&self->history);
    g_array_unref(self->pending_rows);
    g_array_unref(self->pending_cells);
    mv_holder_rows_clear(&self->pending_holders);
    mv_holder_rows_clear(&self->pending_pins);
    g_free(self);
}

guint mv_count_map_rows(const GArray *cells, guint64 cells_per_row)
{
    const MvHeapCell *cell = (const MvHeapCell *)cells->data;
    guint rows = 1;
    for (guint i = 1; i < cells->len; i++)
        rows += cell[i].number / cells_per_row != cell[i - 1].number / cells_per_row;
    return rows;
}
