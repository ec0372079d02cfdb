/* Draws what RSS is made of, and the live blocks at their addresses. */
#pragma once

#include "viewer/capture/findings.h"
#include "viewer/draw/canvas.h"

/* A stacked bar over a table of the parts. `baseline` may be NULL. */
void mv_draw_rss_parts(const MvResidency *residency, const MvResidency *baseline,
                       const MvCanvas *canvas);
int mv_rss_parts_height(const MvCanvas *canvas);

/* Rows of squares, each the darker the fuller. Stretches with nothing live are left out. */
void mv_draw_heap_map(const MvResidency *residency, const MvCanvas *canvas);
