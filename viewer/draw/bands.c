#include "viewer/draw/bands.h"

#include "viewer/draw/plot-frame.h"

#include <math.h>

MvColour mv_band_colour(const MvCauses *causes, guint band)
{
    const MvColour strong[] = { MV_ORANGE, MV_BLUE, MV_GREEN, MV_PURPLE,
                                MV_YELLOW, MV_TEAL, MV_PINK,  MV_RED };
    const MvColour dull[MV_CAUSES] = {
        [MV_CAUSE_HEAP] = { 0.55, 0.63, 0.73 },
        [MV_CAUSE_ALLOCATOR] = { 0.74, 0.74, 0.72 },
        [MV_CAUSE_MAPPINGS] = MV_BROWN,
        [MV_CAUSE_THREAD_STACKS] = { 0.66, 0.56, 0.63 },
        [MV_CAUSE_MAIN_STACK] = { 0.60, 0.63, 0.46 },
        [MV_CAUSE_SHARED] = { 0.42, 0.56, 0.54 },
        [MV_CAUSE_UNEXPLAINED] = { 0.46, 0.46, 0.48 },
    };
    return causes->bands[band].finding && band < G_N_ELEMENTS(strong)
               ? strong[band]
               : dull[causes->bands[band].cause];
}

void mv_bands_draw(const MvCauses *causes, const MvTimeline *timeline, const MvCanvas *canvas)
{
    MvPlotFrame frame = mv_plot_frame_for_bytes(timeline, canvas, causes->highest_bytes);
    double scale = frame.chart_height / (frame.grid_lines * frame.grid_bytes[0]);
    double below[MV_CAUSE_COLUMNS] = { 0 };
    mv_plot_frame_draw_axes(&frame);
    for (guint band = causes->band_count; band--;) {
        const double *bytes = causes->bands[band].bytes;
        for (int x = 0; x < frame.width; x++) {
            int column = x * MV_CAUSE_COLUMNS / frame.width;
            double low = round(below[column] * scale);
            double high = round((below[column] + bytes[column]) * scale);
            cairo_rectangle(canvas->cr, frame.left + x, frame.bottom - high, 1, high - low);
        }
        mv_canvas_use(canvas, mv_band_colour(causes, band), 1);
        cairo_fill(canvas->cr);
        for (guint column = 0; column < MV_CAUSE_COLUMNS; column++)
            below[column] += bytes[column];
    }
}
