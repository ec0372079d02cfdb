/* Why RSS is not the heap, and the map of live blocks by address. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"

#include <glib/gi18n.h>

enum { MAP_COLUMNS = 64, MAP_ROWS = 12 };

static void write_parts(const MvResidency *residency, FILE *out)
{
    const guint64 *parts = residency->parts;
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        g_autofree char *bytes = mv_format_bytes(parts[part]);
        g_autofree char *share =
            mv_format_share((double)parts[part] / (double)MAX(residency->rss_bytes, 1));
        if (parts[part])
            fprintf(out, "  %10s %6s  %s\n", bytes, share, mv_describe_rss_part(part));
    }
    const char *advice = mv_describe_rss_advice(residency);
    if (advice)
        fprintf(out, "  %s\n", advice);
}

static char shade(double live_bytes, double bytes)
{
    static const char shades[] = ".:+#";
    return live_bytes > 0 ? shades[(int)MIN(live_bytes / bytes * 4, 3)] : ' ';
}

static void write_map(const MvResidency *residency, FILE *out)
{
    const GArray *cells = residency->cells;
    guint64 scale = 1; /* Cells in a character. */
    while (scale < G_MAXUINT64 / 2 / MAP_COLUMNS &&
           mv_count_map_rows(cells, scale * MAP_COLUMNS) > MAP_ROWS)
        scale *= 2;
    g_autofree char *size = mv_format_bytes(scale * residency->cell_bytes);
    fputs("\n  ", out);
    fprintf(out, _("Live blocks by address, %s a character (. : + # up to ¼ ½ ¾ and all full)\n"),
            size);
    const MvHeapCell *cell = (const MvHeapCell *)cells->data, *end = cell + cells->len;
    while (cell < end) {
        guint64 row = cell->number / scale / MAP_COLUMNS;
        double live_bytes[MAP_COLUMNS] = { 0 };
        for (; cell < end && cell->number / scale / MAP_COLUMNS == row; cell++)
            live_bytes[cell->number / scale % MAP_COLUMNS] += (double)cell->live_bytes;
        fprintf(out, "  %12" G_GINT64_MODIFIER "x |",
                row * MAP_COLUMNS * scale * residency->cell_bytes);
        for (guint column = 0; column < MAP_COLUMNS; column++)
            putc(shade(live_bytes[column], (double)scale * (double)residency->cell_bytes), out);
        fputs("|\n", out);
    }
}

void mv_write_residency(const MvProcessResult *process, FILE *out)
{
    const MvResidency *residency = process->residency;
    if (!residency)
        return;
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *time = mv_format_time(residency->tick, 100);
    g_autofree char *rss = mv_format_bytes(residency->rss_bytes);
    g_autofree char *heap = mv_format_bytes(residency->heap_bytes);
    fprintf(out, _("\nRSS of %s at %s: %s, for a heap of %s\n"), name, time, rss, heap);
    write_parts(residency, out);
    if (residency->cells->len)
        write_map(residency, out);
}
