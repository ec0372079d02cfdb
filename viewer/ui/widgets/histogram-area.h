/* A histogram whose buckets can be clicked, or reached with the arrow keys.
 *
 * Signal: "bucket-chosen" (guint). */
#pragma once

#include "viewer/analysis/query/histogram.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvHistogramArea, mv_histogram_area, MV, HISTOGRAM_AREA, GtkDrawingArea)

/* Copies both. `baseline` may be NULL. */
void mv_histogram_area_show(MvHistogramArea *self, const MvHistogram *counts,
                            const MvHistogram *baseline, gboolean is_lifetime);
