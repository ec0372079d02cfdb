#include "viewer/analysis/profile/merge-stacks.h"

static void sum_calls(MvProfile *self, MvColumn column)
{
    guint64 *totals = self->call_totals[column] = g_new(guint64, self->call_count);
    memcpy(totals, self->call_selves[column], self->call_count * sizeof *totals);
    for (guint32 id = self->call_count; --id;)
        totals[self->calls[id].caller] += totals[id];
    self->total[column] = totals[0];
}

/* Without recursion of its own: a stack is thousands of frames deep, times its inlined ones. */
static void find_recursion(MvProfile *self)
{
    MvCall *calls = self->calls;
    g_autofree guint32 *depths = g_new0(guint32, self->entry_count + 1);
    for (guint32 id = calls[0].first_callee; id;) {
        calls[id].is_recursive = depths[calls[id].entry]++ > 0;
        guint32 next = calls[id].first_callee;
        for (; !next && id; id = calls[id].caller) {
            depths[calls[id].entry]--;
            next = calls[id].next;
        }
        id = next;
    }
}

static gboolean is_heavier(const MvProfile *self, guint32 call, guint32 other)
{
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        guint64 total = mv_profile_total(self, call, column);
        if (total != mv_profile_total(self, other, column))
            return total > mv_profile_total(self, other, column);
    }
    return FALSE;
}

static void sum_entries(MvProfile *self)
{
    g_autofree guint32 *heaviest = g_new0(guint32, self->entry_count + 1);
    for (guint32 id = 1; id < self->call_count; id++) {
        const MvCall *call = &self->calls[id];
        MvCost *cost = &self->entries[call->entry].cost;
        for (MvColumn column = 0; column < MV_COLUMNS; column++) {
            cost->self[column] += mv_profile_self(self, id, column);
            cost->total[column] += call->is_recursive ? 0 : mv_profile_total(self, id, column);
        }
        if (!heaviest[call->entry] || is_heavier(self, id, heaviest[call->entry]))
            heaviest[call->entry] = id;
    }
    for (guint i = 0; i < self->entry_count; i++) {
        const MvCall *call = &self->calls[heaviest[i]], *end = &self->calls[call->heaviest];
        self->entries[i].frame = call->frame;
        self->entries[i].node = end->node;
        self->entries[i].result = mv_profile_owner(self, end);
    }
}

MvProfile *mv_profile_new(MvResult *result, MvMetric metric, MvResult *baseline,
                          MvGrouping grouping)
{
    MvProfile *self = g_atomic_rc_box_new0(MvProfile);
    self->result = mv_result_ref(result);
    self->baseline = baseline ? mv_result_ref(baseline) : NULL;
    self->metric = metric;
    self->names = g_string_chunk_new(1 << 14);
    self->has_column[MV_COLUMN_VALUE] = TRUE;
    self->has_column[MV_COLUMN_BLOCKS] = mv_metric_has_blocks(metric);
    self->has_column[MV_COLUMN_CPU] =
        result->stacks[MV_METRIC_CPU] && result->stacks[MV_METRIC_CPU]->len;
    self->has_column[MV_COLUMN_BASELINE] = baseline != NULL;

    mv_merge_stacks(self, grouping);
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        if (self->has_column[column])
            sum_calls(self, column);
    }
    find_recursion(self);
    sum_entries(self);
    return self;
}

static void clear_profile(gpointer data)
{
    MvProfile *self = data;
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        g_free(self->call_selves[column]);
        g_free(self->call_totals[column]);
    }
    g_free(self->calls);
    g_free(self->entries);
    g_string_chunk_free(self->names);
    g_clear_pointer(&self->baseline, mv_result_unref);
    mv_result_unref(self->result);
}

MvProfile *mv_profile_ref(MvProfile *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_profile_unref(MvProfile *self)
{
    g_atomic_rc_box_release_full(self, clear_profile);
}
