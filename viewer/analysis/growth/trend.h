/* Tells steady growth from the innocent shapes, in a series of floors at even intervals.
 *
 * A leak is memory that is never given back, so the evidence is the series' lower envelope: at
 * each time, the least that is held from then on. It is growth if the envelope
 *   - rises on enough separate occasions, which a step, a sawtooth and noise don't;
 *   - is still rising at the end, which a ramp and a full cache aren't;
 *   - and keeps its pace, which a cache that is filling up doesn't.
 * Nothing here depends on the unit of time or on the size of the values. */
#pragma once

#include <glib.h>

enum { MV_TREND_MIN_POINTS = 16, MV_TREND_MAX_POINTS = 128 };

typedef enum { MV_CONFIDENCE_LOW, MV_CONFIDENCE_MEDIUM, MV_CONFIDENCE_HIGH } MvConfidence;

typedef struct {
    double slope; /* Per point. */
    guint start;  /* The point from which that pace has held. */
    guint rises;  /* Separate occasions since then. */
    MvConfidence confidence;
} MvTrend;

/* `count` is within the limits above. Returns FALSE unless it is steady growth. */
gboolean mv_trend_find(const double *floors, guint count, MvTrend *out);
