/* The MEMTRACE_ variables, copied once at start-up. */
#pragma once

#include "common/settings.h"
#include "preload/base/environment.h"

#include <limits.h>

/* Which collector the process goes to. */
typedef struct {
    bool has_session;
    MtSession session;
    MtListen listen;
    char output[PATH_MAX]; /* Absolute, or "". */
} MtDestination;

extern MT_HIDDEN MtSettings mt_settings;
extern MT_HIDDEN MtDestination mt_destination;

void mt_settings_read(void);

/* Whether MEMTRACE_ONLY and MEMTRACE_CHILDREN allow this process to be traced. It is matched by the
 * name that it was started with and by the path of its executable. */
bool mt_settings_select(const char *name, const char *executable);

/* Appends `path`, with the current folder in front if it is relative. */
void mt_text_add_absolute(MtWriter *text, const char *path);
