#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/text.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/cli/sampling.h"
#include "viewer/cli/screen.h"
#include "viewer/report/top.h"

#include <glib/gi18n.h>
#include <stdlib.h>

enum { REFRESH_MS = 1000, RECENT_TICKS = 3 * MT_TICKS_PER_SECOND, OTHER_LINES = 6 };

typedef struct {
    const MvOptions *options;
    MvLink *link;
    MvSampler *sampler;
    MvScreen *screen;
    MvResolver *resolver;
    MvTop top; /* The latest, if it has results. */
    gboolean has_order;
    GError *error;
} Top;

static void forget_results(Top *self)
{
    g_clear_pointer(&self->top.whole, mv_result_unref);
    g_clear_pointer(&self->top.recent, mv_result_unref);
}

/* With no metric, the first event that the user started takes the place of the CPU. */
static const char *choose_event(Top *self, const MvCapture *capture)
{
    const GArray *ids = mv_sampler_events(self->sampler);
    const MvPerfEvent *first =
        ids && ids->len ? mv_perf_get_event(capture->perf, g_array_index(ids, guint32, 0)) : NULL;
    if (mv_metric_is_sampled(self->options->metric) || !first ||
        first->info.name == mv_find_event_name(capture->perf, "cpu"))
        return self->options->query.event;
    return first->info.name;
}

static gboolean run_queries(Top *self, MvCapture *capture)
{
    MvSymbolPaths paths = mv_options_symbol_paths(self->options);
    if (!self->resolver)
        self->resolver = mv_resolver_new(capture, &paths);
    mv_resolver_refresh(self->resolver);
    forget_results(self);
    MvQuery query = self->options->query;
    query.resolver = self->resolver;
    query.suppressions = NULL;
    query.folds_wrappers = TRUE;
    query.event = choose_event(self, capture);
    self->top.sampled = query.event ? MV_METRIC_EVENT : MV_METRIC_CPU;
    /* What ended processes left behind is not held any more. */
    query.only_running = TRUE;
    query.stack_metrics = 1U << self->top.held;
    self->top.whole = mv_query_run(&query, capture, NULL, &self->error);

    query.only_running = FALSE;
    query.from_tick = capture->last_tick - MIN(capture->last_tick, RECENT_TICKS);
    if (capture->gaps->len) /* The totals that came first are not recent. */
        query.from_tick =
            MAX(query.from_tick, g_array_index(capture->gaps, MvGap, 0).last_tick + 1);
    query.stack_metrics = 1U << MV_METRIC_ALLOCATIONS | 1U << self->top.sampled;
    self->top.recent = self->top.whole ? mv_query_run(&query, capture, NULL, &self->error) : NULL;
    if (self->top.recent && !self->has_order)
        self->top.order =
            self->top.recent->figures.metrics[self->top.sampled] ? MV_TOP_CPU : MV_TOP_LIVE;
    return self->top.recent != NULL;
}

static void draw(Top *self)
{
    if (!self->screen) {
        self->top.limit = mv_options_row_limit(self->options);
        mv_write_top(&self->top, stdout);
        putchar('\n');
        fflush(stdout);
        return;
    }
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    guint room = MAX(mv_screen_rows(), OTHER_LINES + 1) - OTHER_LINES;
    guint asked = self->options->asked.limit;
    self->top.limit = asked ? MIN(asked, room) : room;
    mv_write_top(&self->top, out);
    g_autoptr(GPtrArray) problems = mv_describe_problems(self->top.whole, TRUE);
    const char *refusal = mv_sampler_refusal(self->sampler);
    g_autofree char *problem = mv_make_printable(refusal         ? refusal
                                                 : problems->len ? problems->pdata[0]
                                                                 : "");
    fprintf(out, "%s\n%s\n", problem, _("Sort by c: samples, m: memory, a: allocations. q: quit"));
    fclose(out);
    mv_screen_draw(text);
    free(text);
}

static gboolean refresh(MvCapture *capture, gpointer data)
{
    Top *self = data;
    if (!capture->segment_count || capture->in_opening_gap)
        return TRUE;
    if (!run_queries(self, capture))
        return FALSE;
    draw(self);
    return !ferror(stdout);
}

static void on_key(char key, gpointer data)
{
    static const char keys[MV_TOP_COLUMNS + 1] = "cma";
    Top *self = data;
    const char *known = key ? strchr(keys, g_ascii_tolower(key)) : NULL;
    if (g_ascii_tolower(key) == 'q')
        mv_link_finish(self->link);
    if (!known)
        return;
    self->top.order = known - keys;
    self->has_order = TRUE;
    if (self->top.recent)
        draw(self);
}

static gboolean choose_order(const MvOptions *options, Top *self, GError **error)
{
    self->has_order = options->has_metric;
    self->top.grouping = options->asked.grouping;
    self->top.held = mv_metric_counts_handles(options->metric) ? options->metric : MV_METRIC_LIVE;
    if (options->metric == self->top.held)
        self->top.order = MV_TOP_LIVE;
    else if (options->metric == MV_METRIC_ALLOCATIONS)
        self->top.order = MV_TOP_ALLOCATIONS;
    else if (options->has_metric && !mv_metric_is_sampled(options->metric))
        return mv_usage_error(
            error, _("top sorts by live, descriptors, threads, allocations, cpu or an event"));
    return TRUE;
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect || *operands || mv_query_has_range(&options->query))
        return mv_usage_error(error, _("Usage: memview top --connect HOST, with no range"));
    Top self = { .options = options };
    g_autoptr(MvLink) link =
        choose_order(options, &self, error) ? mv_device_connect(options, error) : NULL;
    if (!link)
        return MV_EXIT_BAD_INPUT;
    g_autoptr(MvSampler) sampler = mv_sampler_start(
        link, options, options->query.event ? options->query.event : "cpu", 0, FALSE);
    g_autoptr(MvScreen) screen = mv_screen_new(on_key, &self);
    g_autoptr(MvCapture) capture = NULL;
    self.link = link;
    self.sampler = sampler;
    self.screen = screen;
    if (mv_device_watch(link, options, &capture, REFRESH_MS, refresh, &self, error) &&
        !self.error) {
        refresh(capture, &self);
        mv_finish_output(stdout, NULL, self.error ? NULL : error);
    }
    if (self.error)
        g_propagate_error(*error ? NULL : error, self.error);
    if (self.resolver && !*error)
        mv_print_messages(mv_resolver_list_warnings(self.resolver));
    forget_results(&self);
    g_clear_pointer(&self.resolver, mv_resolver_unref);
    return 0;
}

const MvCommand mv_top_command = {
    "top",
    N_("--connect HOST"),
    N_("Watch a device’s memory and CPU by function, in the terminal"),
    MV_OPTIONS_CONNECT | MV_OPTIONS_DURATION | MV_OPTIONS_EVENTS | MV_OPTIONS_TARGET |
        MV_OPTIONS_METRIC | MV_OPTIONS_FILTERS | MV_OPTIONS_GROUPING | MV_OPTIONS_ROWS,
    .run = run,
};
