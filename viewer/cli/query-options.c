#include "viewer/cli/options.h"
#include "viewer/cli/quantities.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>

static gboolean take_time(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *self = data;
    MvQueryOptions *asked = &self->asked;
    if (g_str_equal(option, "--from"))
        return mv_parse_time(option, text, &self->query.from_tick, error);
    if (g_str_equal(option, "--to"))
        return mv_parse_time(option, text, &self->query.to_tick, error);
    if (g_str_equal(option, "--at")) {
        asked->has_instant = TRUE;
        return mv_parse_time(option, text, &asked->instant_tick, error);
    }
    asked->has_baseline = asked->has_baseline_range = TRUE;
    MvRange *range = &asked->baseline_range;
    return mv_parse_time(option, text, g_str_has_suffix(option, "from") ? &range->from : &range->to,
                         error);
}

static gboolean take_pid(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *self = data;
    gboolean is_baseline = g_str_equal(option, "--baseline-pid");
    self->asked.has_baseline |= is_baseline;
    guint64 *pid = is_baseline ? &self->asked.baseline_pid : &self->query.pid;
    return g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, pid, NULL) ||
           mv_usage_error(error, _("%s needs a process id, not “%s”"), option, text);
}

static const char *add_line(const char *lines, const char *line)
{
    g_autofree char *joined = g_strjoin("\n", line, lines, NULL);
    return g_intern_string(joined);
}

static gboolean take_name(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *self = data;
    MvQuery *query = &self->query;
    if (!*text)
        return mv_usage_error(error, _("%s needs a name"), option);
    text = g_intern_string(text);
    if (g_str_equal(option, "--hide")) {
        query->hidden = add_line(query->hidden, text);
    } else if (g_str_equal(option, "--wrapper")) {
        query->wrappers = add_line(query->wrappers, text);
    } else if (g_str_equal(option, "--metric")) {
        self->has_metric = TRUE;
        self->metric = mv_metric_parse(text);
        query->event = self->metric == MV_METRIC_EVENT ? text : NULL;
    } else if (g_str_equal(option, "--generation")) {
        query->generation = text;
    } else if (g_str_equal(option, "--baseline")) {
        self->asked.has_baseline = TRUE;
        self->asked.baseline_path = text;
    } else {
        const char **name = g_str_equal(option, "--focus") ? &query->focus : &query->thread;
        if (*name && *name != text)
            return mv_usage_error(error, _("%s can be given only once"), option);
        *name = text;
    }
    return TRUE;
}

static gboolean parse_end(const char *option, const char *text, guint64 *out)
{
    return g_str_equal(option, "--size") ? mv_parse_size(text, out)
                                         : mv_parse_time(option, text, out, NULL);
}

static gboolean take_bounds(const char *option, const char *text, gpointer data, GError **error)
{
    MvQuery *query = &((MvOptions *)data)->query;
    gboolean is_size = g_str_equal(option, "--size");
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    const char *first = ends[0] ? ends[0] : "", *last = ends[0] && ends[1] ? ends[1] : first;
    guint64 least = 0, most = G_MAXUINT64;
    for (GStrv end = ends; is_size && *end; end++) {
        if (mv_is_ambiguous_number(*end) && !mv_parse_size(*end, &(guint64){ 0 }))
            return mv_refuse_ambiguous(option, *end, error);
    }
    if ((!*first && !*last) || (*first && !parse_end(option, first, &least)) ||
        (*last && !parse_end(option, last, &most)) || least > most) {
        return mv_usage_error(error, _("%s needs a value or a range, such as %s, not “%s”"), option,
                              is_size ? "48, 1k..64k, 1M.." : "..10ms, 1s..1m, 1h..", text);
    }
    *(is_size ? &query->sizes : &query->lifetimes) =
        (MvBounds){ least, least || *last ? most + 1 : most };
    return TRUE;
}

static gboolean take_grouping(const char *option, const char *text, gpointer data, GError **error)
{
    MvQueryOptions *asked = &((MvOptions *)data)->asked;
    asked->has_grouping = TRUE;
    for (asked->grouping = 0; asked->grouping <= MV_BY_LINE; asked->grouping++) {
        if (g_str_equal(text, mv_grouping_name(asked->grouping)))
            return TRUE;
    }
    return mv_usage_error(error, _("%s needs function, file, module or line, not “%s”"), option,
                          text);
}

static gboolean take_limit(const char *option, const char *text, gpointer data, GError **error)
{
    MvQueryOptions *asked = &((MvOptions *)data)->asked;
    asked->has_limit = TRUE;
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT32, &asked->limit, NULL) ||
           mv_usage_error(error, _("%s needs a number of rows, not “%s”"), option, text);
}

void mv_query_options_add(MvOptions *self, GOptionGroup *group, MvOptionSets sets)
{
    MvQuery *query = &self->query;
    const struct {
        MvOptionSets set; /* 0: shared. */
        GOptionEntry entry;
    } options[] = {
        { MV_OPTIONS_METRIC,
          { "metric", 0, MV_OPTION_PARSED, take_name,
            N_("peak, live, leaked, growth, retained, allocated, allocations, temporary, mapped, "
               "pool, "
               "descriptors, threads, cpu, or an event’s name"),
            N_("METRIC") } },
        { MV_OPTIONS_GROUPING,
          { "by", 0, MV_OPTION_PARSED, take_grouping,
            N_("A table by function, file, module or line"), N_("WHAT") } },
        { MV_OPTIONS_ROWS,
          { "limit", 0, MV_OPTION_PARSED, take_limit, N_("The most rows in a table; 0 for all"),
            N_("ROWS") } },
        { MV_OPTIONS_HISTOGRAMS,
          { "histograms", 0, MV_OPTION_FLAG, &query->wants_histograms,
            N_("Count blocks by size and by lifetime"), NULL } },
        { MV_OPTIONS_MOMENT,
          { "generation", 0, MV_OPTION_PARSED, take_name,
            N_("Only what was born after this mark and before the next"), N_("NUMBER|LABEL") } },
        { MV_OPTIONS_MOMENT,
          { "at", 0, MV_OPTION_PARSED, take_time, N_("The heap at this instant"), N_("SECONDS") } },
        { MV_OPTIONS_MOMENT,
          { "baseline", 0, MV_OPTION_PARSED, take_name, N_("Compare with this capture"),
            N_("FILE") } },
        { MV_OPTIONS_MOMENT,
          { "baseline-from", 0, MV_OPTION_PARSED, take_time,
            N_("Compare with a range from this time"), N_("SECONDS") } },
        { MV_OPTIONS_MOMENT,
          { "baseline-to", 0, MV_OPTION_PARSED, take_time,
            N_("Compare with a range up to this time"), N_("SECONDS") } },
        { MV_OPTIONS_MOMENT,
          { "baseline-pid", 0, MV_OPTION_PARSED, take_pid, N_("Compare with this process"),
            N_("PID") } },
        { MV_OPTIONS_FILTERS,
          { "thread", 0, MV_OPTION_PARSED, take_name, N_("Only this thread"), N_("TID|NAME") } },
        { MV_OPTIONS_FILTERS,
          { "focus", 0, MV_OPTION_PARSED, take_name,
            N_("Only stacks through this function or module"), N_("PATTERN") } },
        { MV_OPTIONS_FILTERS,
          { "hide", 0, MV_OPTION_PARSED, take_name, N_("Leave out these frames; can be repeated"),
            N_("PATTERN") } },
        { MV_OPTIONS_FILTERS,
          { "wrapper", 0, MV_OPTION_PARSED, take_name,
            N_("Charge this function, and all that it calls, to its caller; can be repeated"),
            N_("PATTERN") } },
        { MV_OPTIONS_FILTERS,
          { "fold-wrappers", 0, MV_OPTION_FLAG, &query->folds_wrappers,
            N_("The same for operator new, strdup, g_malloc and their like"), NULL } },
        { MV_OPTIONS_FILTERS,
          { "size", 0, MV_OPTION_PARSED, take_bounds, N_("Only blocks of this size"),
            N_("MIN..MAX") } },
        { MV_OPTIONS_FILTERS,
          { "lifetime", 0, MV_OPTION_PARSED, take_bounds,
            N_("Only blocks that were freed at this age"), N_("MIN..MAX") } },
        { 0, { "pid", 0, MV_OPTION_PARSED, take_pid, N_("Only this process"), N_("PID") } },
        { 0, { "from", 0, MV_OPTION_PARSED, take_time, N_("Only from this time"), N_("SECONDS") } },
        { 0, { "to", 0, MV_OPTION_PARSED, take_time, N_("Only up to this time"), N_("SECONDS") } },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!options[i].set || (options[i].set & sets))
            g_option_group_add_entries(group, (GOptionEntry[]){ options[i].entry, { 0 } });
    }
}

static gboolean choose_generation(MvOptions *self, GError **error)
{
    if (!self->has_metric)
        self->metric = MV_METRIC_LIVE;
    if (self->metric != MV_METRIC_LIVE && self->metric != MV_METRIC_MAPPED)
        return mv_usage_error(error, _("--generation goes with the metrics live and mapped"));
    if (mv_query_filters_blocks(&self->query) || self->asked.has_instant ||
        self->asked.has_baseline_range)
        return mv_usage_error(
            error,
            _("--generation does not go with --size, --lifetime, --at or a baseline’s range"));
    return !mv_query_has_range(&self->query) ||
           mv_usage_error(error, _("--generation does not go with --from or --to"));
}

static gboolean choose_instant(MvOptions *self, GError **error)
{
    if (mv_query_has_range(&self->query) || mv_bounds_are_set(self->query.lifetimes))
        return mv_usage_error(error, _("--at does not go with --from, --to or --lifetime"));
    mv_query_set_instant(&self->query, self->asked.instant_tick);
    if (!self->has_metric)
        self->metric = MV_METRIC_LIVE;
    return self->metric == MV_METRIC_LIVE || self->metric == MV_METRIC_MAPPED ||
           self->metric == MV_METRIC_POOL || mv_metric_counts_handles(self->metric) ||
           mv_usage_error(
               error, _("--at goes with the metrics live, mapped, pool, descriptors and threads"));
}

gboolean mv_query_options_complete(MvOptions *self, GError **error)
{
    MvRange baseline = self->asked.baseline_range;
    if (mv_bounds_are_set(self->query.lifetimes) && !self->has_metric)
        self->metric = MV_METRIC_ALLOCATIONS;
    if ((self->query.generation && !choose_generation(self, error)) ||
        (self->asked.has_instant && !choose_instant(self, error)))
        return FALSE;
    if (baseline.from >= baseline.to)
        return mv_usage_error(
            error, _("The range is empty: --baseline-to must be later than --baseline-from"));
    return self->query.from_tick < self->query.to_tick ||
           mv_usage_error(error, _("The range is empty: --to must be later than --from"));
}
