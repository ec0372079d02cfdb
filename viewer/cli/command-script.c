#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/cli/sampling.h"
#include "viewer/input/open.h"
#include "viewer/report/script.h"

#include "viewer/analysis/query/run.h"
#include <glib/gi18n.h>

enum { REFRESH_MS = 100 };

static gboolean wants_stacks;

typedef struct {
    const MvOptions *options;
    MvSampler *sampler; /* NULL unless events were asked for. */
    MvQuery query;
    MvScript *script;
    guint seen_events;
    guint seen_notices;
    GError *error;
} Run;

static void clear_run(Run *self)
{
    g_clear_pointer(&self->script, mv_script_free);
    g_clear_pointer(&self->query.resolver, mv_resolver_unref);
    g_clear_pointer(&self->sampler, mv_sampler_free);
    g_clear_error(&self->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, clear_run)

/* The collector tells so of a process that could not get an event. */
static gboolean names_an_event(const MvPerf *perf, const char *notice)
{
    for (guint id = 0; id < perf->events->len; id++) {
        const MvPerfEvent *event = mv_perf_get_event(perf, id);
        g_autofree char *start = event ? g_strconcat("no ", event->info.name, " for ", NULL) : NULL;
        if (start && g_str_has_prefix(notice, start))
            return TRUE;
    }
    return FALSE;
}

/* These tell why an event, or a process, has no samples. */
static void print_remarks(Run *self, const MvCapture *capture)
{
    for (; self->seen_events < capture->perf->events->len; self->seen_events++) {
        const MvPerfEvent *event = mv_perf_get_event(capture->perf, self->seen_events);
        if (event && *event->info.remark) {
            g_autofree char *line = g_strconcat(event->info.name, ": ", event->info.remark, NULL);
            mv_print_message(line);
        }
    }
    for (; self->seen_notices < capture->notices->len; self->seen_notices++) {
        const char *text = g_array_index(capture->notices, MvNote, self->seen_notices).text;
        if (names_an_event(capture->perf, text))
            mv_print_message(text);
    }
}

static void catch_up(Run *self, MvCapture *capture)
{
    if (!self->script) {
        MvSymbolPaths paths = mv_options_symbol_paths(self->options);
        self->query = self->options->query;
        self->query.resolver = mv_resolver_new(capture, &paths);
        self->script = mv_script_new(capture, &self->query, wants_stacks, stdout);
    }
    self->query.event_ids = self->sampler ? mv_sampler_events(self->sampler) : NULL;
    mv_resolver_refresh(self->query.resolver);
    print_remarks(self, capture);
}

static int finish(Run *self, MvCapture *capture, GError **error)
{
    catch_up(self, capture);
    if (!mv_script_finish(self->script, error))
        return MV_EXIT_BAD_INPUT;
    mv_finish_output(stdout, NULL, error);
    mv_print_messages(mv_resolver_list_warnings(self->query.resolver));
    if (capture->damage)
        mv_print_message(capture->damage);
    else if (!mv_capture_is_complete(capture))
        mv_print_message(_("The recording was cut short, so its last samples may be missing"));
    return 0;
}

static gboolean has_sampled_event(const MvCapture *capture)
{
    for (guint id = 0; id < capture->perf->events->len; id++) {
        const MvPerfEvent *event = mv_perf_get_event(capture->perf, id);
        if (event && mv_perf_has_samples(&event->info))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_only_totals(const MvCapture *capture)
{
    for (guint i = 0; !capture->perf->logs->len && i < capture->processes->len; i++) {
        if (((const MvProcess *)capture->processes->pdata[i])->sample_sites->len)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_from_old_collector(const MvCapture *capture)
{
    for (guint id = 0; id < capture->perf->events->len; id++) {
        const MvPerfEvent *event = mv_perf_get_event(capture->perf, id);
        if (event && event->info.last_number)
            return FALSE;
    }
    return has_only_totals(capture);
}

static gboolean print_news(MvCapture *capture, gpointer data)
{
    Run *self = data;
    if (!capture->segment_count || capture->in_opening_gap ||
        (self->sampler && !mv_sampler_events(self->sampler)))
        return TRUE;
    if (!self->script && !self->sampler && !has_sampled_event(capture))
        mv_print_message(_("No event is being sampled; start one with --event"));
    catch_up(self, capture);
    return mv_script_continue(self->script, g_get_monotonic_time(), &self->error) &&
           fflush(stdout) == 0;
}

static int print_live(const MvOptions *options, GError **error)
{
    g_autoptr(MvLink) link = mv_device_connect(options, error);
    if (!link)
        return MV_EXIT_BAD_INPUT;
    g_autoptr(MvCapture) capture = NULL;
    g_auto(Run) self = { options, .sampler = mv_sampler_start(link, options, NULL, 0, TRUE) };
    if (!mv_device_watch(link, options, &capture, REFRESH_MS, print_news, &self, error))
        return MV_EXIT_BAD_INPUT;
    const char *problem = self.error     ? self.error->message
                          : self.sampler ? mv_sampler_refusal(self.sampler)
                                         : NULL;
    if (problem)
        return mv_usage_error(error, "%s", problem);
    if (is_from_old_collector(capture))
        return mv_usage_error(error, _("The collector on %s is too old to send single samples"),
                              capture->path);
    return finish(&self, capture, error);
}

static int print_file(const MvOptions *options, const char *path, GError **error)
{
    g_autoptr(MvCapture) capture = mv_capture_open(path, error);
    if (!capture || !mv_query_check(&options->query, capture, error))
        return MV_EXIT_BAD_INPUT;
    g_auto(Run) self = { .options = options };
    print_remarks(&self, capture);
    if (!has_sampled_event(capture))
        return mv_usage_error(error, _("“%s” has no sampled events; record some with --event"),
                              path);
    if (has_only_totals(capture))
        return mv_usage_error(error,
                              _("“%s” has only totals of its samples, as snapshots and captures of "
                                "older collectors do. “memview stat” gives their counts, and "
                                "“memview report --metric EVENT” their stacks"),
                              path);
    return finish(&self, capture, error);
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (options->connect && !*operands)
        return print_live(options, error);
    if (options->connect || g_strv_length(operands) != 1 || mv_options_ask_for_events(options) ||
        options->duration_ms)
        return mv_usage_error(error, _("Name one capture, or a device with --connect and perhaps "
                                       "--event and --duration"));
    return print_file(options, operands[0], error);
}

static const GOptionEntry entries[] = {
    { "stacks", 'g', MV_OPTION_FLAG, &wants_stacks, N_("Show each sample’s whole stack"), NULL },
    { 0 },
};

const MvCommand mv_script_command = {
    "script",
    N_("FILE | --connect HOST"),
    N_("Print each sample of the perf events, in order"),
    MV_OPTIONS_CONNECT | MV_OPTIONS_DURATION | MV_OPTIONS_EVENTS | MV_OPTIONS_TARGET,
    run,
    entries,
};
