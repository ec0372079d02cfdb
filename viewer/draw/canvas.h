/* What the drawings in this folder are made on. They need Cairo and Pango, but no widget or
 * display, so the same code can fill a window, an SVG file or a PNG file. */
#pragma once

#include <pango/pangocairo.h>

typedef struct {
    double red;
    double green;
    double blue;
} MvColour;

typedef struct {
    cairo_t *cr;
    PangoLayout *layout; /* Has the font, and keeps shaped texts: use one for many frames. */
    int width;
    int height;
    MvColour ink;
    MvColour paper;
    MvColour accent;
} MvCanvas;

/* These colours work on light and dark backgrounds. Blue and orange can be told apart with the
 * common kinds of colour blindness. */
#define MV_BLUE ((MvColour){ 0.21, 0.52, 0.89 })
#define MV_ORANGE ((MvColour){ 0.93, 0.49, 0.07 })
#define MV_PURPLE ((MvColour){ 0.66, 0.42, 0.76 })
#define MV_TEAL ((MvColour){ 0.13, 0.64, 0.58 })
#define MV_GREEN ((MvColour){ 0.42, 0.70, 0.25 })
#define MV_PINK ((MvColour){ 0.87, 0.29, 0.72 })
#define MV_YELLOW ((MvColour){ 0.96, 0.76, 0.07 })
#define MV_RED ((MvColour){ 0.88, 0.20, 0.22 })
#define MV_BROWN ((MvColour){ 0.66, 0.48, 0.32 })
#define MV_GREY ((MvColour){ 0.56, 0.57, 0.59 })

/* For where there is no theme. */
#define MV_LIGHT_CANVAS(cr, layout, width, height) \
    ((MvCanvas){ (cr), (layout), (width), (height), { 0.18, 0.20, 0.21 }, { 1, 1, 1 }, MV_BLUE })

/* `share` of `colour` on `ground`. */
MvColour mv_colour_mix(MvColour colour, MvColour ground, double share);

void mv_canvas_use(const MvCanvas *self, MvColour colour, double alpha);
void mv_canvas_fill(const MvCanvas *self, MvColour colour, double alpha, double x, double y,
                    double width, double height);
void mv_canvas_hatch(const MvCanvas *self, double x, double y, double width, double height);

typedef struct {
    double x;
    double middle_y;
    double alignment; /* 0: the text starts at `x`; 1: it ends there. */
    double room;      /* The width beyond which it is cut short; 0: no limit. */
    double fading;    /* 0: full ink. */
} MvTextPlace;

#define MV_FAINT 0.35

/* Drops a C++ name's outer scopes until it fits in `room`, if it can. Returns a part of `name`. */
const char *mv_canvas_fit_name(const MvCanvas *self, const char *name, double room);

/* Keeps the text within the canvas's width, and returns its own. */
int mv_canvas_text(const MvCanvas *self, const char *text, MvTextPlace place);
int mv_canvas_measure(const MvCanvas *self, const char *text);
int mv_canvas_line_height(const MvCanvas *self);
