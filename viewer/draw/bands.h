/* Draws memory over time as bands that are stacked by cause, with the first band on top. */
#pragma once

#include "viewer/analysis/timeline/causes.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/draw/canvas.h"

/* Findings have strong colours, and the rest dull ones. */
MvColour mv_band_colour(const MvCauses *causes, guint band);

/* `timeline` spans the same ticks as `causes`. */
void mv_bands_draw(const MvCauses *causes, const MvTimeline *timeline, const MvCanvas *canvas);
