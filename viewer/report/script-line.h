/* Writes one sample of the sample log as text. Whatever the device sent stays printable. */
#pragma once

#include "viewer/analysis/frames/resolver.h"
#include "viewer/capture/sample-log.h"

#include <stdio.h>

typedef struct {
    const MvCapture *capture;
    MvResolver *resolver;
    const char *arch; /* Of the sample's process. */
    guint64 time_us;  /* Since the collector started. */
    gboolean has_whole_stack;
} MvScriptLine;

void mv_write_script_line(const MvScriptLine *line, const MvLogRow *row, FILE *out);

/* Whether the line would show a kernel address whose name has not come. */
gboolean mv_script_line_lacks_name(const MvCapture *capture, const MvLogRow *row);
