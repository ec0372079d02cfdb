/* Reads the rows of a chunk of samples. */
#pragma once

#include "viewer/capture/capture.h"

typedef struct {
    const MvCapture *capture;
    MtCursor input;
    guint64 tick;
    MvProcess *process; /* Of the latest row. */
} MvSampleReader;

/* Returns FALSE at the end, or on damage, which sets `input.failed`. The row's site exists, unless
 * its process is ignored. */
gboolean mv_sample_read(MvSampleReader *self, MvSampleRow *out);
