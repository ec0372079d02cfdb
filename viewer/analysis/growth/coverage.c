#include "viewer/analysis/growth/coverage.h"

static guint64 mix(guint64 hash, guint64 value)
{
    hash = (hash ^ value) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static guint64 add_frame(guint64 hash, const MvNodes *nodes, guint32 *id)
{
    const MvNode *frame = mv_nodes_get(nodes, *id);
    *id = frame->parent;
    return mix(mix(hash, frame->module), frame->address);
}

static guint64 hash_site(MtSiteKind kind, guint32 node, guint32 thread)
{
    return mix(mix(G_MAXUINT64 - kind, node), thread);
}

static guint64 hash_series(const MvSiteSeries *series, const MvNodes *nodes)
{
    if (series->depth == MT_WHOLE_STACK)
        return hash_site(series->kind, series->node, series->thread);
    guint64 hash = mix(1, series->kind + 2);
    guint32 id = series->node;
    for (guint depth = 0; depth < series->depth; depth++)
        hash = add_frame(hash, nodes, &id);
    return hash;
}

const MvSiteSeries **mv_find_coverage(const MvProcess *process, const MvNodes *nodes)
{
    const GPtrArray *all = process->findings->history.series;
    g_autofree guint64 *hashes = g_new(guint64, all->len + 1);
    g_autoptr(GHashTable) by_hash = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint deepest = 0;
    for (guint i = 0; i < all->len; i++) {
        const MvSiteSeries *series = all->pdata[i];
        hashes[i] = hash_series(series, nodes);
        g_hash_table_insert(by_hash, &hashes[i], all->pdata[i]);
        deepest = series->depth < MT_WHOLE_STACK ? MAX(deepest, series->depth) : deepest;
    }
    const MvSiteSeries **coverage = g_new0(const MvSiteSeries *, process->ledger.site_count + 1);
    for (guint32 site = 0; site < process->ledger.site_count; site++) {
        MtSiteKind kind = process->ledger.accounts[site].kind;
        guint32 id = process->sites[site].node;
        guint64 hash = hash_site(kind, id, process->sites[site].thread);
        if ((coverage[site] = g_hash_table_lookup(by_hash, &hash)))
            continue;
        hash = mix(1, kind + 2);
        for (guint depth = 0; depth <= deepest; depth++, hash = add_frame(hash, nodes, &id)) {
            const MvSiteSeries *group = g_hash_table_lookup(by_hash, &hash);
            coverage[site] = group ? group : coverage[site];
        }
    }
    return coverage;
}

typedef struct {
    double all;
    double chosen;
} Weights;

GArray *mv_estimate_chosen_bytes(const MvProcess *process, const MvNodes *nodes,
                                 const guint8 *chosen)
{
    const MvHistory *history = &process->findings->history;
    g_autofree const MvSiteSeries **coverage = mv_find_coverage(process, nodes);
    g_autoptr(GHashTable) by_series = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double now = 0;
    for (guint32 site = 0; site < process->ledger.site_count; site++) {
        Weights *weights = g_hash_table_lookup(by_series, coverage[site]);
        if (!weights)
            g_hash_table_insert(by_series, (gpointer)coverage[site], weights = g_new0(Weights, 1));
        double weight = mv_site_weight(process, site) + 1;
        weights->all += weight;
        weights->chosen += chosen[site] ? weight : 0;
        now += chosen[site] && history->adds_up ? weight - 1 : 0;
    }
    g_autofree double *levels = g_new0(double, history->intervals->len + 1);
    for (guint i = 0; i < history->series->len; i++) {
        const MvSiteSeries *series = history->series->pdata[i];
        const Weights *weights = g_hash_table_lookup(by_series, series);
        double latest = (double)mv_history_value(history, series, G_MAXUINT64);
        for (guint j = 0; weights && weights->chosen > 0 && j < history->intervals->len; j++) {
            guint64 tick = g_array_index(history->intervals, MvInterval, j).floor.start_tick;
            levels[j] += ((double)mv_history_value(history, series, tick) - latest) *
                         weights->chosen / weights->all;
        }
    }
    GArray *bytes = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint j = 0; j < history->intervals->len; j++)
        g_array_append_vals(bytes, &(guint64){ (guint64)CLAMP(now + levels[j], 0, 0x1p62) }, 1);
    return bytes;
}

/* The interval that has `tick`, or NULL. */
static const MvInterval *find_interval(const MvHistory *history, guint64 tick)
{
    for (guint i = 0; history->adds_up && i < history->intervals->len; i++) {
        const MvInterval *interval = &g_array_index(history->intervals, MvInterval, i);
        if (interval->floor.end_tick > tick)
            return interval;
    }
    return NULL;
}

/* What each kind held. A sum of series lacks those that have ended, which are mostly the heap's,
 * and for the heap the interval knows better. */
static void sum_kinds(const MvHistory *history, guint64 tick, double *sums)
{
    double mapped = 0;
    for (guint i = 0; i < history->series->len; i++) {
        const MvSiteSeries *series = history->series->pdata[i];
        double value = (double)mv_history_value(history, series, tick);
        sums[series->kind] += value;
        mapped += mt_site_kind(series->kind)->is_mapped ? value : 0;
    }
    const MvInterval *interval = find_interval(history, tick);
    if (interval)
        sums[MT_SITE_HEAP] = (double)interval->floor.bytes - mapped;
}

typedef struct {
    double now;   /* What a series' sites hold. */
    double early; /* The weight of those that existed at the time. */
} Holding;

guint64 *mv_estimate_site_bytes(const MvProcess *process, const MvNodes *nodes, guint64 tick)
{
    const MvHistory *history = &process->findings->history;
    g_autofree const MvSiteSeries **coverage = mv_find_coverage(process, nodes);
    g_autoptr(GHashTable) by_series = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const MvInterval *interval = find_interval(history, tick);
    guint32 count =
        (guint32)MIN(interval ? interval->site_count : G_MAXUINT32, process->ledger.site_count);
    for (guint32 site = 0; site < process->ledger.site_count; site++) {
        Holding *holding = g_hash_table_lookup(by_series, coverage[site]);
        if (!holding)
            g_hash_table_insert(by_series, (gpointer)coverage[site], holding = g_new0(Holding, 1));
        holding->now += history->adds_up ? mv_site_weight(process, site) : 0;
        holding->early += site < count ? mv_site_weight(process, site) + 1 : 0;
    }
    g_autofree double *held = g_new0(double, count + 1);
    double estimated[MT_SITE_KINDS + 1] = { 0 }, known[MT_SITE_KINDS + 1] = { 0 };
    for (guint32 site = 0; site < count; site++) {
        if (!coverage[site])
            continue;
        const Holding *holding = g_hash_table_lookup(by_series, coverage[site]);
        double since = (double)mv_history_value(history, coverage[site], G_MAXUINT64) -
                       (double)mv_history_value(history, coverage[site], tick);
        held[site] =
            MAX(holding->now - since, 0) * (mv_site_weight(process, site) + 1) / holding->early;
        estimated[process->ledger.accounts[site].kind] += held[site];
    }
    /* A site may have moved from one series to another, which leaves their sum alone. */
    sum_kinds(history, tick, known);
    guint64 *bytes = g_new0(guint64, process->ledger.site_count + 1);
    for (guint32 site = 0; site < count; site++) {
        MtSiteKind kind = process->ledger.accounts[site].kind;
        if (held[site] > 0)
            bytes[site] =
                (guint64)CLAMP(held[site] * known[kind] / estimated[kind] + 0.5, 0, 0x1p62);
    }
    return bytes;
}
