/* A report in one file, with no script and nothing to fetch: pictures, tables and the text report.
 */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/export/picture.h"
#include "viewer/report/table.h"

#include "viewer/report/device.h"
#include <glib/gi18n.h>

enum { TABLE_ROWS = 15, MAX_TEXT_BYTES = 256 * 1024 };

static const MvMetric metrics[] = { MV_METRIC_LEAKED, MV_METRIC_GROWTH,      MV_METRIC_PEAK,
                                    MV_METRIC_LIVE,   MV_METRIC_ALLOCATIONS, MV_METRIC_MAPPED,
                                    MV_METRIC_CPU };

static const char head[] =
    "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'; img-src data:\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<style>\n"
    "body { font: 15px/1.4 sans-serif; color: #2e3436; background: #fff; max-width: 1200px; "
    "margin: 2em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.6em; margin-bottom: 0 } h2 { font-size: 1.2em; margin: 1.8em 0 0 }\n"
    "p { margin: .3em 0 } nav a { margin-right: 1em } summary { cursor: pointer }\n"
    "svg { max-width: 100%; height: auto } rect:has(title):hover { stroke: #2e3436 }\n"
    "pre { font-size: 12px; background: #f6f5f4; padding: 1em; overflow-x: auto }\n"
    "#findings + pre { font-size: 14px; white-space: pre-wrap }\n"
    ".warning { background: #fdf3d0; border-left: 4px solid #e5a50a; padding: .4em .8em }\n"
    "</style>\n";

static void write_element(const char *open, const char *text, const char *close, FILE *out)
{
    g_autofree char *escaped = mv_escape_markup(text);
    fprintf(out, "%s%s%s\n", open, escaped, close);
}

/* Takes `svg`. Cairo's ids are the same in every picture, so each gets a prefix. No name can
 * match, since its quotes are escaped. */
static gboolean write_svg(GString *svg, const char *prefix, FILE *out)
{
    if (!svg)
        return FALSE;
    g_autoptr(GRegex) ids = g_regex_new(" id=\"|href=\"#|=\"url\\(#", G_REGEX_RAW, 0, NULL);
    g_autofree char *replacement = g_strconcat("\\0", prefix, "-", NULL);
    g_autofree char *text =
        g_regex_replace(ids, strstr(svg->str, "<svg"), -1, 0, replacement, 0, NULL);
    fputs(text, out);
    g_string_free(svg, TRUE);
    return TRUE;
}

typedef struct {
    FILE *file;
    char *text;
    gsize size;
} Draft;

static FILE *begin_text(Draft *atomic_file)
{
    atomic_file->file = open_memstream(&atomic_file->text, &atomic_file->size);
    if (!atomic_file->file)
        g_error("Out of memory");
    return atomic_file->file;
}

static void end_text(Draft *atomic_file, FILE *out)
{
    fclose(atomic_file->file);
    g_autofree char *kept = g_strndup(atomic_file->text, MIN(atomic_file->size, MAX_TEXT_BYTES));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(kept), "\n", -1);
    fputs("<pre>", out);
    for (char **line = lines; *line; line++)
        write_element("", *line, "", out);
    if (atomic_file->size > MAX_TEXT_BYTES)
        write_element("\n", _("The rest is left out; “memview report --full” prints it all."), "",
                      out);
    fputs("</pre>\n", out);
    free(atomic_file->text);
}

static gboolean write_metric(const MvWriteOptions *what, FILE *out, GError **error)
{
    const char *id = mv_metric_name(what->metric);
    g_autofree char *meaning = mv_describe_total(what->result, what->metric);
    fprintf(out, "<h2 id=\"%s\">", id);
    write_element("", mv_result_metric_title(what->result, what->metric), "</h2>", out);
    write_element("<p>", meaning, "</p>", out);
    if (!write_svg(mv_render_flame(what, NULL, MV_PICTURE_SVG, error), id, out))
        return FALSE;
    g_autoptr(MvProfile) profile = mv_profile_new(what->result, what->metric, NULL, MV_BY_FUNCTION);
    write_element("<details><summary>", _("The heaviest functions"), "</summary>", out);
    Draft atomic_file;
    mv_write_table(profile, MV_BY_FUNCTION, TABLE_ROWS, begin_text(&atomic_file));
    end_text(&atomic_file, out);
    fputs("</details>\n", out);
    return TRUE;
}

/* The chosen one comes first. Returns their count. */
static guint choose_metrics(const MvResult *result, MvMetric chosen, MvMetric out[MV_METRICS])
{
    guint count = 0;
    for (guint i = 0; i <= G_N_ELEMENTS(metrics); i++) {
        MvMetric metric = i ? metrics[i - 1] : chosen;
        if ((!i || metric != chosen) && result->figures.metrics[metric] &&
            !mv_describe_missing_metric(result, metric))
            out[count++] = metric;
    }
    return count;
}

static void write_heading(const MvResult *result, const MvMetric *shown, guint count, FILE *out)
{
    g_autofree char *subject = mv_describe_subject(result);
    g_autofree char *command = mv_describe_command(result);
    g_autofree char *range = mv_describe_range(result);
    g_autofree char *filters = mv_describe_filters(&result->query);
    fputs(head, out);
    write_element("<title>", subject, "</title></head><body>", out);
    write_element("<h1>", subject, "</h1>", out);
    write_element("<p><code>", command, "</code> ·", out);
    write_element("", range, "</p>", out);
    if (filters)
        write_element("<p>", filters, "</p>", out);
    g_autoptr(GPtrArray) problems = mv_describe_problems(result, FALSE);
    for (guint i = 0; i < problems->len; i++)
        write_element("<p class=\"warning\">", problems->pdata[i], "</p>", out);
    fputs("<nav>", out);
    for (guint i = 0; i < count; i++) {
        fprintf(out, "<a href=\"#%s\">", mv_metric_name(shown[i]));
        write_element("", mv_result_metric_title(result, shown[i]), "</a>", out);
    }
    write_element("<a href=\"#report\">", _("Report"), "</a></nav>", out);
}

static void write_findings(const MvResult *result, FILE *out)
{
    Draft draft;
    write_element("<h2 id=\"findings\">", _("Findings"), "</h2>", out);
    mv_write_circumstances(result, begin_text(&draft));
    mv_write_text_findings(result, draft.file);
    end_text(&draft, out);
}

gboolean mv_write_html(const MvWriteOptions *what, FILE *out, GError **error)
{
    guint wanted = MV_REPORT_STACK_METRICS | 1U << what->metric;
    for (gsize i = 0; i < G_N_ELEMENTS(metrics); i++)
        wanted |= 1U << metrics[i];
    g_autoptr(MvResult) result = mv_query_again(what->result, wanted, error);
    if (!result)
        return FALSE;
    MvMetric shown[MV_METRICS];
    guint count = choose_metrics(result, what->metric, shown);
    MvWriteOptions part = {
        .result = result, .is_full = TRUE, .limit = TABLE_ROWS, .picture_width = what->picture_width
    };
    write_heading(result, shown, count, out);
    write_findings(result, out);
    if (!write_svg(mv_render_timeline(&part, NULL, MV_PICTURE_SVG, error), "timeline", out))
        return FALSE;
    for (guint i = 0; i < count; i++) {
        part.metric = shown[i];
        if (!write_metric(&part, out, error))
            return FALSE;
    }
    write_element("<h2 id=\"report\">", _("Report"), "</h2>", out);
    Draft atomic_file;
    mv_write_text_report(&part, begin_text(&atomic_file));
    end_text(&atomic_file, out);
    fputs("</body></html>\n", out);
    return TRUE;
}
