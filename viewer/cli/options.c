#include "viewer/cli/options.h"

#include "viewer/capture/events.h"
#include "viewer/cli/quantities.h"
#include "viewer/cli/sampling.h"

#include <glib/gi18n.h>

gboolean mv_usage_error(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean mv_parse_time(const char *option, const char *text, guint64 *out_ms, GError **error)
{
    return mv_parse_duration(text, MV_MAX_TICK, out_ms) ||
           mv_usage_error(error, _("%s needs a time in seconds, such as 2.5, not “%s”"), option,
                          text);
}

static gboolean take_duration(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *self = data;
    return mv_parse_time(option, text, &self->duration_ms, error) &&
           (self->duration_ms || mv_usage_error(error, _("--duration must be more than zero")));
}

static gboolean take_width(const char *option, const char *text, gpointer data, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 300, 8000, &((MvOptions *)data)->picture_width,
                                      NULL) ||
           mv_usage_error(error, _("%s needs a number from 300 to 8000, not “%s”"), option, text);
}

gboolean mv_refuse_ambiguous(const char *option, const char *text, GError **error)
{
    return mv_usage_error(error,
                          _("%s: “%s” is ambiguous, since its separator could mark thousands or a "
                            "fraction. Write it as in 1500 or 1.5k"),
                          option, text);
}

static gboolean take_limit(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *self = data;
    MvThreshold kind = 0;
    while (kind + 1 < MV_THRESHOLDS &&
           !g_str_equal(option + strlen("--max-"), mv_threshold_name(kind)))
        kind++;
    self->given_limits |= 1U << kind;
    gboolean is_count =
        kind == MV_THRESHOLD_DESCRIPTORS_GROWTH || kind == MV_THRESHOLD_THREADS_GROWTH;
    guint64 *limit = &self->limits[kind];
    if (is_count                      ? mv_parse_count_rate(text, limit)
        : kind == MV_THRESHOLD_GROWTH ? mv_parse_rate(text, limit)
                                      : mv_parse_size(text, limit))
        return TRUE;
    if (mv_is_ambiguous_number(text))
        return mv_refuse_ambiguous(option, text, error);
    return mv_usage_error(error,
                          is_count ? _("%s needs a rate, such as 0 or 10/h, not “%s”")
                          : kind == MV_THRESHOLD_GROWTH
                              ? _("%s needs a rate, such as 64k/h or 1.5M/day, not “%s”")
                              : _("%s needs a size, such as 0, 64k or 1.5M, not “%s”"),
                          option, text);
}

static gboolean take_suppressions(G_GNUC_UNUSED const char *option, const char *path, gpointer data,
                                  GError **error)
{
    return mv_suppressions_add_file(((MvOptions *)data)->query.suppressions, path, error);
}

static void add_entries(MvOptions *self, GOptionGroup *group, MvOptionSets sets)
{
    const struct {
        MvOptionSets set; /* 0: shared. */
        GOptionEntry entry;
    } options[] = {
        { MV_OPTIONS_OUTPUT,
          { "output", 'o', MV_OPTION_TEXT, &self->output, N_("Write to this file"), N_("FILE") } },
        { MV_OPTIONS_DURATION,
          { "duration", 0, MV_OPTION_PARSED, take_duration, N_("Stop after this long"),
            N_("SECONDS") } },
        { MV_OPTIONS_SCAN,
          { "scan", 0, MV_OPTION_FLAG, &self->scan, N_("Scan for leaks before the recording ends"),
            NULL } },
        { MV_OPTIONS_FULL,
          { "full", 0, MV_OPTION_FLAG, &self->is_full,
            N_("Add whole stacks, totals and CPU time to the findings"), NULL } },
        { MV_OPTIONS_JSON, { "json", 0, MV_OPTION_FLAG, &self->json, N_("Write JSON"), NULL } },
        { MV_OPTIONS_EXPORT,
          { "format", 0, MV_OPTION_TEXT, &self->format,
            N_("html, svg, png, timeline-svg, timeline-png, folded, csv, pprof, callgrind, massif, "
               "speedscope or chrome"),
            N_("FORMAT") } },
        { MV_OPTIONS_EXPORT,
          { "width", 0, MV_OPTION_PARSED, take_width, N_("The width of a picture (default: 1200)"),
            N_("PIXELS") } },
        { MV_OPTIONS_LIMITS,
          { "max-leaked", 0, MV_OPTION_PARSED, take_limit, N_("The most that may be leaked"),
            N_("SIZE") } },
        { MV_OPTIONS_LIMITS,
          { "max-peak", 0, MV_OPTION_PARSED, take_limit, N_("The highest peak for any process"),
            N_("SIZE") } },
        { MV_OPTIONS_LIMITS,
          { "max-growth", 0, MV_OPTION_PARSED, take_limit,
            N_("The most steady growth, per hour unless it says"), N_("RATE") } },
        { MV_OPTIONS_LIMITS,
          { "max-descriptors-growth", 0, MV_OPTION_PARSED, take_limit,
            N_("The most steady growth in open descriptors, such as 10/h"), N_("RATE") } },
        { MV_OPTIONS_LIMITS,
          { "max-threads-growth", 0, MV_OPTION_PARSED, take_limit,
            N_("The most steady growth in threads, such as 10/h"), N_("RATE") } },
        { MV_OPTIONS_LIMITS,
          { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->query.only_programs,
            N_("Check only this program; can be repeated"), N_("NAME") } },
        { MV_OPTIONS_LIMITS,
          { "except", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->query.except_programs,
            N_("Leave out this program; can be repeated"), N_("NAME") } },
        { 0,
          { "suppressions", 0, MV_OPTION_PARSED, take_suppressions,
            N_("Hide the leaks that this file names; can be repeated"), N_("FILE") } },
        { 0,
          { "no-default-suppressions", 0, MV_OPTION_FLAG, &self->has_no_built_in_suppressions,
            N_("Show the C and C++ runtimes’ own leaks"), NULL } },
        { MV_OPTIONS_VERSION,
          { "version", 0, MV_OPTION_FLAG, &self->version, N_("Print the version"), NULL } },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!options[i].set || (options[i].set & sets))
            g_option_group_add_entries(group, (GOptionEntry[]){ options[i].entry, { 0 } });
    }
}

GOptionContext *mv_options_context_new(MvOptions *self, const char *usage, MvOptionSets sets)
{
    GOptionContext *context = g_option_context_new(usage);
    GOptionGroup *group = g_option_group_new("memview", "", "", self, NULL);
    g_option_group_set_translation_domain(group, PACKAGE);
    add_entries(self, group, sets);
    mv_query_options_add(self, group, sets);
    mv_sampling_options_add(group, sets);
    mv_input_options_add(&self->input, group, sets & MV_OPTIONS_CONNECT);
    g_option_context_set_main_group(context, group);
    return context;
}

void mv_options_init(MvOptions *self)
{
    *self = (MvOptions){ .query = MV_QUERY_EVERYTHING, .asked.baseline_range.to = MV_TICK_END };
    mv_input_options_init(&self->input);
    self->query.suppressions = mv_suppressions_new();
}

void mv_options_clear(MvOptions *self)
{
    mv_input_options_clear(&self->input);
    g_free(self->connect);
    g_free(self->output);
    g_free(self->format);
    g_strfreev(self->query.only_programs);
    g_strfreev(self->query.except_programs);
    mv_suppressions_unref(self->query.suppressions);
}

gboolean mv_options_complete(MvOptions *self, GError **error)
{
    if (!self->has_no_built_in_suppressions)
        mv_suppressions_add_built_in(self->query.suppressions);
    return mv_query_options_complete(self, error);
}

guint mv_options_row_limit(const MvOptions *self)
{
    enum { TEXT_ROWS = 25 };
    return self->asked.has_limit ? self->asked.limit : self->json ? 0 : TEXT_ROWS;
}
