/* The window's entry point. Nothing outside this folder needs GTK. */
#pragma once

#include "viewer/analysis/query/result.h"

/* At most one of `path`, `address` and `command` is set. */
typedef struct {
    const char *path;
    const char *address;
    const char *key;
    char *const *command;
    MvSymbolPaths symbol_paths;
    MvQuery query; /* Its strings are interned. */
    gboolean has_metric;
    MvMetric metric;
} MvStartup;

/* Returns once the window is closed, with the command's exit status or 0. Sets `error` if there is
 * no display, or if what `startup` names is plainly wrong. */
int mv_application_run(const MvStartup *startup, GError **error);
