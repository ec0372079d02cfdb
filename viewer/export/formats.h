/* The table of formats that a result can be exported in. */
#pragma once

#include "viewer/report/report.h"

typedef enum {
    MV_FORMAT_COMPARES = 1 << 0, /* It can show a baseline. */
    MV_FORMAT_IS_TIMELINE = 1 << 1,
    MV_FORMAT_IS_BINARY = 1 << 2,
} MvFormatTraits;

typedef struct {
    const char *name;
    const char *title; /* To be translated. */
    const char *extension;
    /* Reads the capture, so call it on the thread that runs queries. */
    gboolean (*write)(const MvWriteOptions *what, FILE *out, GError **error);
    MvFormatTraits traits;
} MvFormat;

/* Ends with one that has no name. */
extern const MvFormat mv_formats[];

/* By `name`, or if that is NULL by how `path` ends, which may be NULL too. */
const MvFormat *mv_format_find(const char *name, const char *path, GError **error);

/* Fails if the format has no way to show what is asked for. */
gboolean mv_format_check(const MvFormat *self, const MvQuery *query, MvMetric metric,
                         gboolean has_baseline, GError **error);
