/* Draws blocks by size or by lifetime: a column for each bucket, with its share of the blocks
 * beside its share of the bytes. */
#pragma once

#include "viewer/analysis/query/histogram.h"
#include "viewer/draw/canvas.h"

typedef struct {
    const MvHistogram *counts;
    const MvHistogram *baseline; /* May be NULL. */
    gboolean is_lifetime;
    int lit_bucket; /* -1: none. */
} MvHistogramChart;

void mv_histogram_draw(const MvHistogramChart *self, const MvCanvas *canvas);

/* The buckets that are drawn. Returns FALSE if all are empty. */
gboolean mv_histogram_extent(const MvHistogramChart *self, int *first, int *last);
int mv_histogram_bucket_at(const MvHistogramChart *self, double fraction);

/* "64 B to under 128 B" */
char *mv_describe_bucket(MvBounds bounds, gboolean is_lifetime);
