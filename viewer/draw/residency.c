#include "viewer/draw/residency.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <math.h>

enum { SPACE = 4, SWATCH = 10, BAR_HEIGHT = 18, LEAST_SQUARE = 6, LARGEST_SQUARE = 16 };

int mv_rss_parts_height(const MvCanvas *canvas)
{
    return BAR_HEIGHT + 2 * SPACE + MV_RSS_PARTS * (mv_canvas_line_height(canvas) + SPACE);
}

static void draw_part(const MvResidency *residency, const MvResidency *baseline, MvRssPart part,
                      const MvCanvas *canvas, double middle)
{
    guint64 now = residency->parts[part];
    g_autofree char *bytes = mv_format_bytes(now);
    g_autofree char *note = mv_format_share((double)now / (double)MAX(residency->rss_bytes, 1));
    if (baseline) {
        guint64 before = baseline->parts[part];
        g_autofree char *change = mv_format_bytes(MAX(now, before) - MIN(now, before));
        g_free(note);
        note = g_strconcat(now < before ? "−" : "+", change, NULL);
    }
    int line = mv_canvas_line_height(canvas);
    double x = SWATCH + 5 * line;
    mv_canvas_text(canvas, bytes, (MvTextPlace){ x, middle, 1, 0, 0 });
    x += (baseline ? 5.5 : 3.5) * line;
    mv_canvas_text(canvas, note, (MvTextPlace){ x, middle, 1, 0, MV_FAINT });
    x += 3 * SPACE;
    mv_canvas_text(canvas, mv_describe_rss_part(part),
                   (MvTextPlace){ x, middle, 0, MAX(canvas->width - x, 1), 0 });
}

void mv_draw_rss_parts(const MvResidency *residency, const MvResidency *baseline,
                       const MvCanvas *canvas)
{
    const MvColour colours[MV_RSS_PARTS] = {
        MV_BLUE,   MV_ORANGE, MV_YELLOW, MV_BROWN,
        MV_PURPLE, MV_TEAL,   MV_GREY,   mv_colour_mix(MV_GREY, canvas->paper, 0.4),
    };
    int row_height = mv_canvas_line_height(canvas) + SPACE;
    double x = 0, middle = BAR_HEIGHT + 2 * SPACE + row_height / 2.0;
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        double width =
            (double)residency->parts[part] / (double)MAX(residency->rss_bytes, 1) * canvas->width;
        if (!residency->parts[part])
            continue;
        mv_canvas_fill(canvas, colours[part], 1, round(x), 0,
                       MAX(round(x + width) - round(x) - 1, 1), BAR_HEIGHT);
        mv_canvas_fill(canvas, colours[part], 1, 0, round(middle - SWATCH / 2.0), SWATCH, SWATCH);
        draw_part(residency, baseline, part, canvas, middle);
        x += width;
        middle += row_height;
    }
}

typedef struct {
    int square;    /* In pixels. */
    guint columns; /* A power of two, so that rows start at round addresses. */
    guint64 scale; /* Cells in a square. */
} Grid;

/* The finest that fits, with squares as large as they can be. */
static Grid choose_grid(const GArray *cells, int width, int height)
{
    Grid grid = { .columns = 8, .scale = 1 };
    while (width / (int)grid.columns > LARGEST_SQUARE)
        grid.columns *= 2;
    for (;;) {
        grid.square = MAX(width / (int)grid.columns, 1);
        if (mv_count_map_rows(cells, grid.scale * grid.columns) * grid.square <= (guint)height ||
            grid.scale > G_MAXUINT64 / 4 / grid.columns)
            return grid;
        if (grid.square / 2 >= LEAST_SQUARE)
            grid.columns *= 2;
        else
            grid.scale *= 2;
    }
}

void mv_draw_heap_map(const MvResidency *residency, const MvCanvas *canvas)
{
    const GArray *cells = residency->cells;
    const MvHeapCell *cell = (const MvHeapCell *)cells->data, *end = cell + cells->len;
    int line = mv_canvas_line_height(canvas), top = line + 2 * SPACE, free_y = 0;
    g_autofree char *last_address =
        g_strdup_printf("%" G_GINT64_MODIFIER "x", end[-1].number * residency->cell_bytes);
    int left = (int)strlen(last_address) * mv_canvas_measure(canvas, "0") + 2 * SPACE;
    Grid grid =
        choose_grid(cells, canvas->width - left, MAX(canvas->height - top - SPACE, LARGEST_SQUARE));
    double square_bytes = (double)grid.scale * (double)residency->cell_bytes;
    g_autofree char *size = mv_format_bytes(grid.scale * residency->cell_bytes);
    g_autofree char *legend = g_strdup_printf(_("A square is %s; the stronger, the fuller"), size);
    mv_canvas_text(canvas, legend, (MvTextPlace){ 0, line / 2.0, 0, canvas->width, MV_FAINT });

    for (int y = top; cell < end && y < canvas->height; y += grid.square) {
        guint64 first = cell->number / grid.scale / grid.columns * grid.columns;
        if (y >= free_y) {
            g_autofree char *address = g_strdup_printf("%" G_GINT64_MODIFIER "x",
                                                       first * grid.scale * residency->cell_bytes);
            mv_canvas_text(canvas, address,
                           (MvTextPlace){ left - SPACE, y + grid.square / 2.0, 1, 0, MV_FAINT });
            free_y = y + line;
        }
        for (guint column = 0; column < grid.columns; column++) {
            double live = 0;
            for (; cell < end && cell->number / grid.scale == first + column; cell++)
                live += (double)cell->live_bytes;
            MvColour colour = live > 0 ? mv_colour_mix(MV_BLUE, canvas->paper,
                                                       0.25 + 0.75 * MIN(live / square_bytes, 1))
                                       : mv_colour_mix(canvas->ink, canvas->paper, 0.06);
            mv_canvas_fill(canvas, colour, 1, left + column * grid.square, y, grid.square - 1,
                           grid.square - 1);
        }
    }
}
