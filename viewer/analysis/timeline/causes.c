#include "viewer/analysis/timeline/causes.h"

#include "viewer/analysis/growth/coverage.h"

enum { MAX_BANDS = MV_MAX_HEAP_BANDS + MV_CAUSES, LEAST_BAND_SHARE = 400 };

/* One process's bytes in one interval, by band. */
typedef struct {
    double bytes[MAX_BANDS];
} Levels;

/* MV_CAUSES if the finding takes no memory in a traced process. */
static MvCause find_cause(const MvFinding *finding)
{
    if (finding->kind == MV_FINDING_FRAGMENTATION)
        return MV_CAUSE_ALLOCATOR;
    for (guint i = 0; finding->lead->process && i < finding->parts->len; i++) {
        const MvPart *part = &g_array_index(finding->parts, MvPart, i);
        if (part->leak)
            return MV_CAUSE_HEAP;
        if (part->grower && mv_grower_unit(part->grower) == MT_UNIT_BYTES &&
            (part->shares || part->grower->cause != MV_CAUSE_HEAP))
            return part->grower->cause;
    }
    return MV_CAUSES;
}

/* Sets `rest` to the band that has all of each cause that no other band has. */
static void choose_bands(MvCauses *self, const GPtrArray *findings, guint rest[MV_CAUSES])
{
    guint taken = 0, heap_bands = 0;
    for (guint i = 0; i < findings->len; i++) {
        MvCause cause = find_cause(findings->pdata[i]);
        if (cause == MV_CAUSES || (cause == MV_CAUSE_HEAP ? heap_bands++ >= MV_MAX_HEAP_BANDS
                                                          : (taken & 1U << cause) != 0))
            continue;
        taken |= cause == MV_CAUSE_HEAP ? 0 : 1U << cause;
        rest[cause] = self->band_count;
        self->bands[self->band_count].finding = findings->pdata[i];
        self->bands[self->band_count++].cause = cause;
    }
    for (MvCause cause = 0; cause < MV_CAUSES; cause++) {
        if (taken & 1U << cause)
            continue;
        rest[cause] = self->band_count;
        self->bands[self->band_count++].cause = cause;
    }
}

/* Adds the nodes of the finding's blocks in one process, and returns the most that they held. */
static double list_nodes(const MvFinding *finding, const MvProcessResult *process,
                         GHashTable *nodes)
{
    double grown = 0, leaked = 0;
    for (guint i = 0; i < finding->parts->len; i++) {
        const MvPart *part = &g_array_index(finding->parts, MvPart, i);
        if (part->process != process)
            continue;
        for (guint j = 0; part->leak && j <= part->leak->held_count; j++)
            g_hash_table_add(nodes, GUINT_TO_POINTER(part->leak[j].node));
        leaked += part->leak ? (double)part->size_bytes : 0;
        if (!part->shares || part->grower->cause != MV_CAUSE_HEAP)
            continue;
        for (guint j = 0; j < part->shares->len; j++)
            g_hash_table_add(nodes, GUINT_TO_POINTER(g_array_index(part->shares, MvShare, j).node));
        grown += part->share * (double)part->grower->bytes;
    }
    return MAX(grown, leaked);
}

/* The history tells how the blocks changed, and the finding how many there were at most. */
static void read_finding(const MvResult *result, const MvProcessResult *measured,
                         const MvFinding *finding, guint band, Levels *levels)
{
    const MvProcess *process = mv_capture_get_process(result->capture, measured->info.serial);
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    double held = list_nodes(finding, measured, nodes), highest = 0;
    if (!g_hash_table_size(nodes))
        return;
    g_autofree guint8 *chosen = g_new(guint8, process->ledger.site_count + 1);
    for (guint32 site = 0; site < process->ledger.site_count; site++)
        chosen[site] = mv_account_is_heap(&process->ledger.accounts[site]) &&
                       g_hash_table_contains(nodes, GUINT_TO_POINTER(process->sites[site].node));
    g_autoptr(GArray) bytes = mv_estimate_chosen_bytes(process, result->capture->nodes, chosen);
    const GArray *intervals = process->findings->history.intervals;
    for (guint i = 0; i < bytes->len; i++) {
        if (g_array_index(intervals, MvInterval, i).floor.start_tick < result->to_tick)
            highest = MAX(highest, (double)g_array_index(bytes, guint64, i));
    }
    for (guint i = 0; i < bytes->len; i++)
        levels[i].bytes[band] = MAX((double)g_array_index(bytes, guint64, i) - highest + held, 0);
}

/* An old collector's history has no sums, but its samples do. */
static double read_heap(const MvProcess *process, const MvInterval *interval, guint *next_sample)
{
    const MvHistory *history = &process->findings->history;
    const MvMemorySample *samples = (const MvMemorySample *)process->samples->data;
    if (!history->adds_up) {
        while (*next_sample < process->samples->len &&
               samples[*next_sample].tick <= interval->floor.start_tick)
            ++*next_sample;
        return *next_sample ? (double)samples[*next_sample - 1].heap_bytes : 0;
    }
    double bytes = (double)interval->floor.bytes;
    for (guint i = 0; i < history->series->len; i++) {
        const MvSiteSeries *series = history->series->pdata[i];
        if (mt_site_kind(series->kind)->is_mapped)
            bytes -= (double)mv_history_value(history, series, interval->floor.start_tick);
    }
    return MAX(bytes, 0);
}

static void read_causes(MvCauses *self, const MvProcess *process, const guint rest[MV_CAUSES],
                        Levels *levels)
{
    const GArray *intervals = process->findings->history.intervals;
    double readings[MT_MEASURES] = { 0 }, unexplained = 0;
    for (guint i = 0, next_sample = 0; i < intervals->len; i++) {
        const MvInterval *interval = &g_array_index(intervals, MvInterval, i);
        for (MtMeasure measure = 0; measure < MT_MEASURES; measure++) {
            if (interval->measures[measure])
                readings[measure] = (double)(interval->measures[measure] - 1);
        }
        self->knows_pages |= interval->measures[MT_MEASURE_ALLOCATOR] != 0;
        double *bytes = levels[i].bytes, heap = read_heap(process, interval, &next_sample),
               named = 0;
        for (guint band = 0; band < self->band_count; band++)
            named += bytes[band];
        heap = MAX(heap, named);
        bytes[rest[MV_CAUSE_HEAP]] = heap - named;
        double left = readings[MT_MEASURE_CHARGED] - heap;
        for (MvCause cause = MV_CAUSE_ALLOCATOR; cause < MV_CAUSE_UNEXPLAINED; cause++) {
            double own =
                readings[mv_measure_of_cause(cause)] - (cause == MV_CAUSE_ALLOCATOR ? heap : 0);
            left -= bytes[rest[cause]] = MAX(own, 0);
        }
        /* Pages are told apart less often than the charge is read. Until they are again, what
         * changes is most likely the allocator's. */
        if (readings[MT_MEASURE_ALLOCATOR] > 0 && !interval->measures[MT_MEASURE_ALLOCATOR]) {
            double *allocator = &bytes[rest[MV_CAUSE_ALLOCATOR]];
            *allocator = MAX(*allocator + left - unexplained, 0);
        } else {
            unexplained = MAX(left, 0);
        }
        bytes[rest[MV_CAUSE_UNEXPLAINED]] = unexplained;
    }
}

/* The latest interval goes on until the process ends, or for as long as there is data. That of an
 * exit is left out, since its lowest point is after the program has freed its heap. */
static void add_to_columns(MvCauses *self, const MvProcess *process, guint64 last_tick,
                           const Levels *levels)
{
    const GArray *intervals = process->findings->history.intervals;
    const MvInterval *all = (const MvInterval *)intervals->data;
    double width = (double)(self->to_tick - self->from_tick) / MV_CAUSE_COLUMNS;
    guint count = intervals->len - (process->info.end == MT_END_EXIT && intervals->len > 1);
    last_tick = process->info.end == MT_END_RUNNING ? last_tick : process->info.end_tick;
    for (guint column = 0, next = 0; column < MV_CAUSE_COLUMNS; column++) {
        guint64 tick = self->from_tick + (guint64)((column + 0.5) * width);
        while (next < count && all[next].floor.start_tick <= tick)
            next++;
        for (guint band = 0; next && tick <= last_tick && band < self->band_count; band++)
            self->bands[band].bytes[column] += levels[next - 1].bytes[band];
    }
}

static void add_process(MvCauses *self, const MvResult *result, const MvProcessResult *measured,
                        const guint rest[MV_CAUSES])
{
    const MvProcess *process = mv_capture_get_process(result->capture, measured->info.serial);
    if (!process->findings || !process->findings->history.intervals->len)
        return;
    g_autofree Levels *levels = g_new0(Levels, process->findings->history.intervals->len);
    for (guint band = 0; band < self->band_count; band++) {
        if (self->bands[band].finding && self->bands[band].cause == MV_CAUSE_HEAP)
            read_finding(result, measured, self->bands[band].finding, band, levels);
    }
    read_causes(self, process, rest, levels);
    add_to_columns(self, process, result->capture->last_tick, levels);
}

static void sum_bands(MvCauses *self)
{
    for (guint column = 0; column < MV_CAUSE_COLUMNS; column++) {
        double sum = 0;
        for (guint band = 0; band < self->band_count; band++)
            sum += self->bands[band].bytes[column];
        self->highest_bytes = MAX(self->highest_bytes, sum);
        for (guint band = 0; sum > 0 && band < self->band_count; band++)
            self->bands[band].latest_bytes = self->bands[band].bytes[column];
    }
}

/* A band that is too thin to see stays only if it has a finding. */
static void drop_thin_bands(MvCauses *self)
{
    guint kept = 0;
    for (guint band = 0; band < self->band_count; band++) {
        double highest = 0;
        for (guint column = 0; column < MV_CAUSE_COLUMNS; column++)
            highest = MAX(highest, self->bands[band].bytes[column]);
        if (highest > (self->bands[band].finding ? 0 : self->highest_bytes / LEAST_BAND_SHARE))
            memmove(&self->bands[kept++], &self->bands[band], sizeof(MvBand));
    }
    self->band_count = kept;
}

MvCauses *mv_causes_new(const MvResult *result, const GPtrArray *findings, guint64 from_tick,
                        guint64 to_tick)
{
    MvCauses *self = g_new0(MvCauses, 1);
    self->from_tick = from_tick;
    self->to_tick = to_tick;
    guint rest[MV_CAUSES];
    choose_bands(self, findings, rest);
    for (guint i = 0; i < result->processes->len; i++)
        add_process(self, result, &g_array_index(result->processes, MvProcessResult, i), rest);
    sum_bands(self);
    drop_thin_bands(self);
    return self;
}
