#include "viewer/export/formats.h"

#include "viewer/base/suggest.h"
#include "viewer/export/writers.h"

#include <glib/gi18n.h>

const MvFormat mv_formats[] = {
#ifdef HAVE_CAIRO
    { "html", N_("A report as a web page"), "html", mv_write_html, 0 },
    { "svg", N_("The flame graph as SVG"), "svg", mv_write_flame_svg, MV_FORMAT_COMPARES },
    { "png", N_("The flame graph as PNG"), "png", mv_write_flame_png,
      MV_FORMAT_COMPARES | MV_FORMAT_IS_BINARY },
    { "timeline-svg", N_("The timeline as SVG"), "timeline.svg", mv_write_timeline_svg,
      MV_FORMAT_IS_TIMELINE },
    { "timeline-png", N_("The timeline as PNG"), "timeline.png", mv_write_timeline_png,
      MV_FORMAT_IS_TIMELINE | MV_FORMAT_IS_BINARY },
#endif
    { "folded", N_("Folded stacks"), "folded", mv_write_folded, MV_FORMAT_COMPARES },
    { "csv", N_("The timeline as CSV"), "csv", mv_write_csv, MV_FORMAT_IS_TIMELINE },
    { "pprof", N_("A pprof profile"), "pb.gz", mv_write_pprof,
      MV_FORMAT_COMPARES | MV_FORMAT_IS_BINARY },
    { "callgrind", N_("Callgrind data, for KCachegrind"), "callgrind", mv_write_callgrind, 0 },
    { "massif", N_("Massif data, for ms_print"), "massif", mv_write_massif, MV_FORMAT_IS_TIMELINE },
    { "speedscope", N_("A speedscope profile"), "speedscope.json", mv_write_speedscope, 0 },
    { "chrome", N_("A trace for Perfetto or Chrome"), "trace.json", mv_write_chrome_trace,
      MV_FORMAT_IS_TIMELINE },
    { 0 },
};

static const MvFormat *find_by_extension(const char *path)
{
    const MvFormat *found = NULL;
    g_autofree char *dotted = g_strconcat(".", path, NULL);
    g_strdelimit(dotted, "/", '.');
    for (const MvFormat *format = mv_formats; format->name; format++) {
        g_autofree char *ending = g_strconcat(".", format->extension, NULL);
        if (g_str_has_suffix(dotted, ending) &&
            (!found || strlen(format->extension) > strlen(found->extension)))
            found = format;
    }
    return found;
}

const MvFormat *mv_format_find(const char *name, const char *path, GError **error)
{
    const MvFormat *implied = !name && path ? find_by_extension(path) : NULL;
    const char *wanted = g_strcmp0(name, "perfetto") == 0 ? "chrome" : name;
    g_autoptr(GString) known = g_string_new(NULL);
    for (const MvFormat *format = mv_formats; format->name; format++) {
        if (format == implied || g_strcmp0(wanted, format->name) == 0)
            return format;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", format->name);
    }
    if (name) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    _("Unknown format “%s”; the formats are %s"), name, known->str);
        mv_suggest(error, name, known->str);
    } else {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    _("Choose a format with --format; the formats are %s"), known->str);
    }
    return NULL;
}

gboolean mv_format_check(const MvFormat *self, const MvQuery *query, MvMetric metric,
                         gboolean has_baseline, GError **error)
{
    const char *cause = NULL;
    if ((self->traits & MV_FORMAT_IS_TIMELINE) &&
        (has_baseline || query->generation || mv_query_filters_blocks(query)))
        cause = _("The timeline has no baseline, generation, size or lifetime");
    else if (has_baseline && !(self->traits & MV_FORMAT_COMPARES))
        cause = _("This format cannot show a baseline; folded, pprof, svg and png can");
    else if (self->write == mv_write_massif && metric != MV_METRIC_PEAK &&
             metric != MV_METRIC_LIVE && metric != MV_METRIC_MAPPED)
        cause = _("Massif’s format holds memory over time, so choose peak, live or mapped");
    if (cause)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, cause);
    return !cause;
}
