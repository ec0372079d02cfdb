/* The window's entry point. Nothing outside this folder needs GTK. */
#pragma once

#include "viewer/analysis/query/result.h"

/* At most one of `path`, `address` and `command` is set. */
typedef struct {
    const char *path;
    const char *device;  /* Where the file at `path` came from, if it is an inspection, ... */
    const char *refusal; /* ... and why its process was not attached to. */
    const char *address;
    const char *key;
    char *const *command;
    MvSymbolPaths symbol_paths;
    MvQuery query; /* Its strings are interned. */
    gboolean has_metric;
    MvMetric metric;
} MvStartup;

gboolean mv_application_has_display(void);

/* Returns once the window is closed, with the command's exit status or 0. Sets `error` if there is
 * no display, or if what `startup` names is plainly wrong. */
int mv_application_run(const MvStartup *startup, GError **error);
