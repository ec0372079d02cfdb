/* Draws a flame graph, with the root at the top. */
#pragma once

#include "viewer/draw/canvas.h"
#include "viewer/draw/flame-layout.h"

typedef struct {
    const MvFlameLayout *layout;
    MvMetric metric;
    gboolean compares;  /* Colours show the change from the baseline, rather than the module. */
    const char *search; /* May be NULL. */
    int scroll_pixels;
} MvFlame;

void mv_flame_draw(const MvFlame *self, const MvCanvas *canvas);
void mv_flame_outline(const MvFlame *self, const MvCanvas *canvas, const MvFlameBox *box,
                      double thickness);

int mv_flame_level_height(const MvCanvas *canvas);
