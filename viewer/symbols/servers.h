/* The debuginfod servers that DEBUGINFOD_URLS names. Calls block, and may come from any thread. */
#pragma once

#include "viewer/symbols/activity.h"

typedef enum { MV_SERVED_DEBUG_FILE, MV_SERVED_EXECUTABLE, MV_SERVED_SOURCE } MvServedKind;

typedef struct {
    MvServedKind kind;
    const char *build_id; /* In hexadecimal. */
    const char *path;     /* Of the source; for the others, only to show. */
} MvServedFile;

/* NULL if there are none. */
const char *mv_servers_get_urls(void);

/* Returns the path of a copy in debuginfod's cache, which is not verified. Otherwise `code` is an
 * errno: ENOENT if the servers answer but lack it. */
char *mv_servers_fetch(const MvServedFile *file, MvActivity *activity, int *code);
