#include "collector/stream/merge-exited.h"

#include "collector/base/notices.h"
#include "collector/stream/merge-holders.h"
#include "common/ends.h"
#include "common/text.h"

enum { MAX_WAITING = 1024, MAX_SUMS = 128, KEPT_SERIES = 16, KEPT_HOLDER_ROWS = 64 };

/* These are counted apart, so that a flood of scripts cannot push out the one that matters. */
typedef enum { EXIT, EARLY_DEATH, GRAVE_FAILURE, ENDINGS } Ending;
static const unsigned kept[ENDINGS] = { [EXIT] = 32, [EARLY_DEATH] = 8, [GRAVE_FAILURE] = 4 };

static Ending ending_of(const MtProcess *process)
{
    if (mt_process_has_failed_gravely(process))
        return GRAVE_FAILURE;
    return mt_process_has_died(process) ? EARLY_DEATH : EXIT;
}

static bool is_gone(const MtProcess *process)
{
    return !process->running && process->end && !process->merged_count && !process->awaits_exec &&
           !process->forks;
}

/* Scripts and the commands of BusyBox share an executable. */
static bool is_same_program(const MtProcess *left, const MtProcess *right)
{
    return strcmp(left->identity.executable, right->identity.executable) == 0 &&
           strcmp(left->identity.name, right->identity.name) == 0;
}

static MtProcess *find_sum(const MtProcess *process)
{
    unsigned count = 0;
    MtProcess *sum = process->model->processes;
    for (; sum; sum = sum->next) {
        if (sum->merged_count && (++count == MAX_SUMS || is_same_program(sum, process)))
            return sum;
    }
    MtGreeting identity = process->identity;
    identity.command_bytes = 0;
    if (count + 1 == MAX_SUMS) {
        mt_text_copy(identity.name, sizeof identity.name, "(other programs)");
        identity.executable[0] = '\0';
    }
    if ((sum = mt_model_add_process(process->model, &identity, 0))) {
        sum->start_tick = process->start_tick;
        sum->end = MT_END_EXIT;
    }
    return sum;
}

static void merge_site(MtProcess *sum, const MtProcess *process, const MtSite *site, bool is_peak)
{
    uint32_t id = mt_sites_intern(&sum->sites, site->node, 0, site->kind);
    if (id == MT_NO_SITE) {
        sum->lost_events += site->allocations + mt_site_frees(site);
        return;
    }
    MtSite *total = &sum->sites.all.items[id];
    mt_site_add(total, site);
    total->saved_at_peak = sum->peak_bytes;
    if (is_peak)
        total->bytes_at_peak += mt_site_bytes_at_peak(site, process->peak_bytes);
}

static uint32_t site_in_sum(MtProcess *sum, const MtProcess *process, uint64_t id)
{
    const MtSite *site = &process->sites.all.items[id];
    return mt_sites_intern(&sum->sites, site->node, 0, site->kind);
}

/* Returns false past the memory limit. */
static bool merge_leaks(MtProcess *sum, const MtProcess *process)
{
    const MtScanResult *scan = &process->scans.finished;
    MtScanResult *total = &sum->scans.finished;
    if (!scan->id)
        return true;
    total->id = ++sum->scans.count;
    total->cause = MT_CAUSE_EXIT;
    total->tick = total->tick > scan->tick ? total->tick : scan->tick;
    total->flags |= scan->flags;
    total->pause_us += scan->pause_us;
    total->blocks += scan->blocks;
    total->root_bytes += scan->root_bytes;
    total->epoch = sum->epoch;
    for (uint32_t i = 0; i < scan->leaks.rows.count; i++) {
        MtTallyRow row = scan->leaks.rows.items[i];
        row.site = site_in_sum(sum, process, row.site);
        if (row.kind == MT_LEAK_INDIRECT)
            row.detail = site_in_sum(sum, process, row.detail);
        if (row.site == MT_NO_SITE || row.detail == MT_NO_SITE ||
            !mt_tally_add(&total->leaks, &row))
            return false;
    }
    return true;
}

static bool has_unknown_leaks(const MtProcess *process)
{
    const MtScanResult *scan = &process->scans.finished;
    if (process->scans.refused.id)
        return true;
    return process->heap_bytes &&
           mt_end_needs_scan(process->origin, process->end,
                             process->end_tick - process->start_tick) &&
           !(scan->id && mt_scan_saw_end(scan->cause, scan->tick, scan->pause_us, process->end,
                                         process->end_tick));
}

/* The sum's peak is that of its highest process. */
static void merge(MtProcess *sum, MtProcess *process)
{
    bool is_peak = process->peak_bytes > sum->peak_bytes;
    if (is_peak) {
        sum->peak_bytes = process->peak_bytes;
        sum->peak_tick = process->peak_tick;
        for (uint32_t i = 0; i < sum->sites.all.count; i++) {
            sum->sites.all.items[i].bytes_at_peak = 0;
            sum->sites.all.items[i].saved_at_peak = sum->peak_bytes;
        }
    }
    bool has_thread = mt_threads_reserve_first(&sum->threads, 0, sum->identity.name);
    for (uint32_t i = 0; has_thread && i < process->sites.all.count; i++)
        merge_site(sum, process, &process->sites.all.items[i], is_peak);
    sum->merged_count++;
    sum->unscanned_count += !has_thread || !merge_leaks(sum, process) || has_unknown_leaks(process);
    mt_merge_holders(sum, process);
    sum->flags |= process->flags;
    if (sum->sample_bytes < process->sample_bytes)
        sum->sample_bytes = process->sample_bytes;
    sum->lost_events += process->lost_events + !has_thread;
    sum->unmatched_frees += process->unmatched_frees;
    sum->failed_calls += process->failed_calls;
    sum->untraced_children += process->untraced_children;
    if (sum->end_tick < process->end_tick)
        sum->end_tick = process->end_tick;
}

/* Lives that follow each other don't add up, so the sum keeps the history of the one that grew
 * most. */
static void merge_growth(MtProcess *sum, MtProcess *process)
{
    if (process->end_tick - process->start_tick < MT_GROWTH_MIN_TICKS ||
        mt_growth_gain_bytes(&process->growth) < mt_growth_gain_bytes(&sum->growth))
        return;
    MtGrowth earlier = sum->growth;
    sum->growth = process->growth;
    process->growth = earlier;
    mt_series_shrink(&sum->growth.series, &sum->model->stacks, KEPT_SERIES);
}

/* The one that ended first among too many of its kind, or NULL. */
static MtProcess **find_surplus(const MtSources *sources, Ending ending, unsigned *count)
{
    MtProcess **oldest = NULL;
    *count = 0;
    for (MtProcess **link = &sources->model->processes; *link; link = &(*link)->next) {
        if (!is_gone(*link) || ending_of(*link) != ending)
            continue;
        ++*count;
        if (!oldest || (*link)->end_tick < (*oldest)->end_tick)
            oldest = link;
    }
    return *count > kept[ending] ? oldest : NULL;
}

/* The latest of each kind keeps all of its history. */
static void trim_histories(const MtSources *sources, Ending ending, uint32_t unsent_epoch)
{
    MtProcess *latest = NULL;
    for (MtProcess *process = sources->model->processes; process; process = process->next) {
        if (!is_gone(process) || ending_of(process) != ending ||
            process->growth.series.all.count <= KEPT_SERIES + MT_SITE_KINDS)
            continue;
        MtProcess *older = latest && latest->end_tick > process->end_tick ? process : latest;
        latest = older == process ? latest : process;
        if (older && older->epoch < unsent_epoch)
            mt_series_shrink(&older->growth.series, &older->model->stacks, KEPT_SERIES);
    }
}

/* The memory is better spent on the blocks of those that still run. */
static void trim_holders(const MtSources *sources, uint32_t unsent_epoch)
{
    for (MtProcess *process = sources->model->processes; process; process = process->next) {
        MtHolders *holders = &process->scans.finished.holders;
        if (is_gone(process) && ending_of(process) != GRAVE_FAILURE &&
            process->epoch < unsent_epoch && holders->steps.count > KEPT_HOLDER_ROWS &&
            mt_budget_used() > mt_budget_target() / 2)
            mt_holders_prune(holders, KEPT_HOLDER_ROWS);
    }
}

void mt_merge_exited(const MtSources *sources, uint32_t unsent_epoch)
{
    trim_holders(sources, unsent_epoch);
    for (Ending ending = 0; ending < ENDINGS; ending++) {
        trim_histories(sources, ending, unsent_epoch);
        unsigned count;
        for (MtProcess **link; (link = find_surplus(sources, ending, &count));) {
            MtProcess *process = *link;
            bool can_wait = count <= MAX_WAITING && mt_budget_used() < mt_budget_target() / 3 * 2;
            if (process->epoch >= unsent_epoch && can_wait)
                break;
            if (process->epoch >= unsent_epoch)
                mt_notice("a viewer was too slow to be told of every exited process");
            *link = process->next;
            MtProcess *sum = find_sum(process);
            if (sum) {
                merge(sum, process);
                merge_growth(sum, process);
            }
            MT_FOR_EACH_SOURCE (source) {
                if (source->merge)
                    source->merge(sources, sum, process);
            }
            mt_model_free_process(process);
        }
    }
}
