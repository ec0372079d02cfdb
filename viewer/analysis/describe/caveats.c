#include "viewer/analysis/describe/caveats.h"

#include "viewer/analysis/describe/describe-old-blocks.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/thresholds.h"
#include "viewer/analysis/findings/old-blocks.h"
#include "viewer/base/text.h"

#include "viewer/analysis/describe/finding-text.h"
#include <glib/gi18n.h>

enum { MAX_MISSING_SCANS = 2, MAX_DEVICE_GROWERS = 2, MAX_OPENING_BALANCES = 2 };

/* Takes `text`, which may be NULL. */
static void add(GArray *caveats, gboolean is_all_clear, char *text)
{
    if (text)
        g_array_append_vals(caveats, &(MvCaveat){ text, is_all_clear }, 1);
}

static const MvProcessResult *process_at(const MvResult *result, guint index)
{
    return &g_array_index(result->processes, MvProcessResult, index);
}

/* Names a few processes, the latest first, and a few sums of merged ones, which have a count of
 * their own. */
static void add_missing_scans(GArray *caveats, const MvResult *result)
{
    guint singles = 0, sums = 0, rest = 0;
    for (guint i = result->processes->len; i--;) {
        const MvProcessResult *process = process_at(result, i);
        g_autofree char *line = mv_describe_missing_scan(result, process);
        guint *count = process->info.folded ? &sums : &singles;
        if (line && ++*count <= MAX_MISSING_SCANS)
            add(caveats, FALSE, g_strdup_printf(_("Leaks unknown: %s."), line));
        else if (line)
            rest += MAX(process->info.unscanned, 1);
    }
    if (rest)
        add(caveats, FALSE,
            g_strdup_printf(ngettext("The leaks of %u more process are unknown.",
                                     "The leaks of %u more processes are unknown.", rest),
                            rest));
}

static gboolean sees_every_block(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = process_at(result, i);
        if (process->info.hidden_allocator || process->info.has_unseen_blocks ||
            process->leaks.refused || mv_measure_unseen_memory(process))
            return FALSE;
    }
    return TRUE;
}

/* Those were not cleared when they were allocated. */
static gboolean has_old_blocks(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        if (process_at(result, i)->info.is_inspected || process_at(result, i)->info.was_attached)
            return TRUE;
    }
    return FALSE;
}

static void add_scans(GArray *caveats, const MvResult *result)
{
    guint before = caveats->len;
    add_missing_scans(caveats, result);
    add(caveats, FALSE, mv_describe_lower_bound(result));
    add(caveats, FALSE, mv_describe_uncertain(result));
    if (caveats->len > before || result->figures.metrics[MV_METRIC_LEAKED])
        return;
    if (!result->has_scan && mv_result_is_inspection(result))
        add(caveats, FALSE, g_strdup(_("Its leaks are not known.")));
    else if (!result->has_scan)
        add(caveats, FALSE,
            g_strdup_printf("%s.", mv_describe_missing_metric(result, MV_METRIC_LEAKED)));
    else if (has_old_blocks(result) && sees_every_block(result))
        add(caveats, FALSE,
            g_strdup(_("No block is unreachable, though old pointers in reused memory can hide "
                       "some.")));
    else if (sees_every_block(result))
        add(caveats, TRUE, g_strdup(_("The latest scan found no leak.")));
}

static void add_missing_holders(GArray *caveats, const GPtrArray *findings)
{
    for (guint i = 0; i < findings->len; i++) {
        const MvFinding *finding = findings->pdata[i];
        const MvPart *lead = finding->lead;
        if (finding->kind != MV_FINDING_GROWTH || !lead->frame ||
            lead->grower->kind != MT_SITE_HEAP)
            continue;
        g_autoptr(MvWhy) why = mv_finding_explain(finding);
        g_autofree char *name = mv_describe_finding_subject(finding);
        if (!why)
            add(caveats, FALSE,
                g_strdup_printf(_("Who holds the blocks from %s is unknown: no scan has found a "
                                  "path to them. Record with --scan while it runs."),
                                name));
        return;
    }
}

static gboolean has_fragmentation(const GPtrArray *findings, const MvProcessResult *process)
{
    for (guint i = 0; i < findings->len; i++) {
        const MvFinding *finding = findings->pdata[i];
        if (finding->wasted_bytes && finding->lead->process == process)
            return TRUE;
    }
    return FALSE;
}

/* The growth of one process must not hide that another could not be judged. */
static void add_unjudged(GArray *caveats, const MvResult *result, const GPtrArray *findings)
{
    const MvProcessResult *young = NULL, *risen = NULL;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = process_at(result, i);
        const MvGrowth *growth = &process->growth;
        if (!growth->is_known && !process->info.lacks_shim &&
            (process->info.end == MT_END_RUNNING || process->info.ran_out_of_memory))
            young = process;
        if (growth->balance.rise_bytes > (risen ? risen->growth.balance.rise_bytes : 0) &&
            !growth->list->len && !has_fragmentation(findings, process))
            risen = process;
    }
    if (young) {
        g_autofree char *name = mv_describe_process(&young->info);
        add(caveats, FALSE,
            g_strdup_printf(_("Too little history to tell whether %s grows."), name));
    }
    if (risen && result->figures.metrics[MV_METRIC_GROWTH]) {
        g_autofree char *name = mv_describe_process(&risen->info);
        g_autofree char *rise = mv_format_bytes(risen->growth.balance.rise_bytes);
        add(caveats, FALSE,
            g_strdup_printf(_("The memory of %s rose by %s, at no steady rate."), name, rise));
    }
}

static void add_growth(GArray *caveats, const MvResult *result, const GPtrArray *findings)
{
    g_autofree char *total = mv_describe_total(result, MV_METRIC_GROWTH);
    if (!result->knows_growth) {
        add(caveats, FALSE, g_strdup_printf("%s.", total));
        return;
    }
    guint before = caveats->len;
    add_unjudged(caveats, result, findings);
    if (mv_result_is_flat(result) && caveats->len == before)
        add(caveats, TRUE, g_strdup(_("No stack keeps growing, and memory is level.")));
    else if (!result->figures.metrics[MV_METRIC_GROWTH])
        add(caveats, FALSE, g_strdup_printf("%s: %s.", mv_metric_title(MV_METRIC_GROWTH), total));
}

static void add_old_blocks(GArray *caveats, const MvResult *result)
{
    for (guint i = 0, first = caveats->len;
         i < result->processes->len && caveats->len - first < MAX_OPENING_BALANCES; i++) {
        add(caveats, FALSE, mv_describe_rss_split(process_at(result, i)));
        add(caveats, FALSE, mv_describe_opening_balance(result, process_at(result, i)));
    }
}

static void add_suppressed(GArray *caveats, const MvResult *result)
{
    MvSuppressedCounts sum = { 0 };
    for (guint i = 0; i < result->suppressor.hidden->len; i++) {
        const MvSuppressedCounts *hidden =
            &g_array_index(result->suppressor.hidden, MvSuppressedCounts, i);
        sum.bytes += hidden->rule->file ? hidden->bytes : 0;
        sum.bytes_per_hour += hidden->bytes_per_hour;
    }
    g_autofree char *bytes = mv_format_bytes(sum.bytes);
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, sum.bytes_per_hour);
    if (sum.bytes || sum.bytes_per_hour)
        add(caveats, FALSE,
            g_strdup_printf(_("Suppressions hid %s of leaks, and %s of growth."), bytes, rate));
}

static void add_device(GArray *caveats, const MvResult *result)
{
    const GArray *list = result->device_growth.list;
    for (guint i = 0, count = 0; i < list->len && count < MAX_DEVICE_GROWERS; i++) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        if (mv_device_grower_matters(grower, result) ||
            mv_device_grower_is_explained(grower, result))
            continue;
        g_autofree char *who = mv_describe_device_grower(grower);
        g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, grower->trend.bytes_per_hour);
        add(caveats, FALSE, g_strdup_printf(_("On the whole device, %s goes to %s."), rate, who));
        count++;
    }
    const MvDeviceGrower *unsteady = &result->device_growth.unsteady;
    if (!list->len && (!result->processes->len || (unsteady->trend.gained_bytes &&
                                                   mv_device_grower_matters(unsteady, result))))
        add(caveats, FALSE, mv_describe_level_device(result));
}

static void clear_caveat(gpointer data)
{
    g_free(((MvCaveat *)data)->text);
}

GArray *mv_list_caveats(const MvResult *result, const GPtrArray *findings)
{
    GArray *caveats = g_array_new(FALSE, FALSE, sizeof(MvCaveat));
    g_array_set_clear_func(caveats, clear_caveat);
    if (mv_result_has_heap(result) && !mv_query_filters_blocks(&result->query)) {
        add_old_blocks(caveats, result);
        add_scans(caveats, result);
        add_missing_holders(caveats, findings);
        add_growth(caveats, result, findings);
        add_suppressed(caveats, result);
    } else if (result->processes->len && !mv_result_has_heap(result)) {
        add(caveats, FALSE,
            g_strdup(_("No process has loaded libmemtrace.so, so leaks and growth are unknown.")));
    }
    add_device(caveats, result);
    return caveats;
}
