#include "viewer/analysis/timeline/timeline.h"
#include "viewer/base/text.h"
#include "viewer/export/writers.h"

static void write_heading(const MvTimeline *timeline, FILE *out)
{
    fputs("seconds,heap_bytes,mapped_bytes,rss_bytes,available_bytes,page_cache_bytes", out);
    if (timeline->has_share)
        fputs(",selected_bytes", out);
    for (guint i = 0; i < timeline->event_count; i++) {
        g_autofree char *name = mv_make_printable(timeline->events[i].name);
        g_auto(GStrv) parts = g_strsplit(name, "\"", -1);
        g_autofree char *quoted = g_strjoinv("\"\"", parts);
        /* The prefix also keeps a spreadsheet from taking the name for a formula. */
        fprintf(out, ",\"%s:%s\"", timeline->events[i].is_cpu ? "cores" : "per_second", quoted);
    }
    putc('\n', out);
}

static void write_number(const char *format, double value, FILE *out)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    fputs(g_ascii_formatd(text, sizeof text, format, value), out);
}

static void write_row(const MvTimeline *timeline, guint column, guint64 tick, FILE *out)
{
    write_number("%.3f", (double)tick / MT_TICKS_PER_SECOND, out);
    for (MvTrack track = 0; track < MV_TRACKS; track++)
        fprintf(out, ",%" G_GUINT64_FORMAT, timeline->bytes[track][column]);
    for (MvDeviceTrack track = 0; track < MV_DEVICE_TRACKS; track++) {
        putc(',', out);
        if (timeline->device[track][column])
            fprintf(out, "%" G_GUINT64_FORMAT, timeline->device[track][column]);
    }
    if (timeline->has_share)
        fprintf(out, ",%" G_GUINT64_FORMAT, timeline->share[column]);
    for (guint i = 0; i < timeline->event_count; i++) {
        putc(',', out);
        write_number("%.6g", timeline->events[i].rate[column], out);
    }
    putc('\n', out);
}

gboolean mv_write_csv(const MvWriteOptions *what, FILE *out, GError **error)
{
    const MvQuery *query = &what->result->query;
    MvCapture *capture = what->result->capture;
    guint64 from = query->from_tick, to = MIN(query->to_tick, capture->last_tick + 1);
    /* Each row then covers the same whole number of ticks. */
    guint64 width = MAX((to - MIN(from, to) + MV_TIMELINE_COLUMNS - 1) / MV_TIMELINE_COLUMNS, 10);
    g_autofree MvTimeline *timeline =
        mv_timeline_new_for_span(query, capture, from, from + width * MV_TIMELINE_COLUMNS);
    if ((query->focus || query->thread) &&
        !mv_timeline_add_share(timeline, query, capture, NULL, error))
        return FALSE;
    write_heading(timeline, out);
    for (guint column = 0; from + column * width < to; column++)
        write_row(timeline, column, from + column * width, out);
    return TRUE;
}
