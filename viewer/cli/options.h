/* The command line's options. Each command takes the shared ones, and some of the rest. */
#pragma once

#include "viewer/analysis/describe/thresholds.h"
#include "viewer/cli/input-options.h"
#include "viewer/cli/query-options.h"
#include "viewer/link/link.h"

/* The flags and kind of a GOptionEntry. Every value is taken as a file name, which keeps its bytes
 * whatever the locale is. A callback's data is the MvOptions. */
#define MV_OPTION_TEXT 0, G_OPTION_ARG_FILENAME
#define MV_OPTION_PARSED G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK
#define MV_OPTION_FLAG 0, G_OPTION_ARG_NONE

typedef enum {
    MV_OPTIONS_CONNECT = 1 << 0,
    MV_OPTIONS_OUTPUT = 1 << 1,
    MV_OPTIONS_DURATION = 1 << 2,
    MV_OPTIONS_JSON = 1 << 3,
    MV_OPTIONS_EXPORT = 1 << 4,
    MV_OPTIONS_VERSION = 1 << 5,
    MV_OPTIONS_SCAN = 1 << 6,
    MV_OPTIONS_LIMITS = 1 << 7,
    MV_OPTIONS_METRIC = 1 << 8,
    MV_OPTIONS_FILTERS = 1 << 9,
    MV_OPTIONS_MOMENT = 1 << 10, /* A generation, an instant, or a baseline. */
    MV_OPTIONS_GROUPING = 1 << 11,
    MV_OPTIONS_ROWS = 1 << 12,
    MV_OPTIONS_HISTOGRAMS = 1 << 13,
    MV_OPTIONS_EVENTS = 1 << 14,
    MV_OPTIONS_TARGET = 1 << 15, /* Of those events. */
    MV_OPTIONS_FULL = 1 << 16,
} MvOptionSets;

typedef struct {
    MvInputOptions input;
    MvQuery query; /* Its strings are interned. */
    MvQueryOptions asked;
    MvSampling sampling;
    gboolean has_no_built_in_suppressions;

    char *connect;
    char *output;
    guint64 duration_ms; /* 0: none. */
    gboolean scan;
    gboolean json;
    gboolean is_full;
    char *format;
    guint64 picture_width;
    MvMetric metric;
    gboolean has_metric;
    guint given_limits; /* Bit n: MvThreshold n. */
    guint64 limits[MV_THRESHOLDS];
    gboolean version;
} MvOptions;

typedef struct {
    const char *name;
    const char *usage;
    const char *summary;
    MvOptionSets options;
    int (*run)(const MvOptions *options, char **operands, GError **error);
    const GOptionEntry *entries; /* Options that it alone has; may be NULL. */
} MvCommand;

void mv_options_init(MvOptions *self);
void mv_options_clear(MvOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvOptions, mv_options_clear)

/* The context stores what it parses in `self`. */
GOptionContext *mv_options_context_new(MvOptions *self, const char *usage, MvOptionSets sets);

/* Checks the options against each other, and fills in what follows from them. */
gboolean mv_options_complete(MvOptions *self, GError **error);

/* The parts of the two functions above that concern queries. */
void mv_query_options_add(MvOptions *self, GOptionGroup *group, MvOptionSets sets);
gboolean mv_query_options_complete(MvOptions *self, GError **error);

static inline gboolean mv_options_ask_for_events(const MvOptions *self)
{
    return self->sampling.events || self->sampling.hz || self->sampling.target != MT_TARGET_TRACED;
}

/* The most rows to show in a table, or 0 for all. */
guint mv_options_row_limit(const MvOptions *self);

/* "2.5", "90s" or "2h". An error names `option`. */
gboolean mv_parse_time(const char *option, const char *text, guint64 *out_ms, GError **error);

/* For a size that mv_is_ambiguous_number(). Always returns FALSE. */
gboolean mv_refuse_ambiguous(const char *option, const char *text, GError **error);

/* From --key or MEMTRACE_KEY; NULL if neither has one. */
const char *mv_options_key(const MvOptions *self);

/* Borrows from `self`. */
MvSymbolPaths mv_options_symbol_paths(const MvOptions *self);

/* Sets `error`, and returns FALSE. */
gboolean mv_usage_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
