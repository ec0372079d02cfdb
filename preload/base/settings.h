/* The MEMTRACE_ variables, copied once at start-up. */
#pragma once

#include "common/session.h"
#include "preload/base/environment.h"

#include <limits.h>

typedef enum { MT_UNWIND_AUTO, MT_UNWIND_LIBUNWIND, MT_UNWIND_FP, MT_UNWIND_SCAN } MtUnwindMode;
typedef enum { MT_ZERO_AUTO, MT_ZERO_OFF, MT_ZERO_ALL } MtZeroMode;

typedef struct {
    MtUnwindMode unwind;
    uint32_t max_depth;
    uint32_t max_nodes;
    uint32_t sample_bytes;
    bool follows_children;
    bool never_waits;
    bool wait_for_viewer;
    bool no_syscalls;
    bool scans_at_exit;
    bool allows_previews;
    MtZeroMode zero;
    uint32_t scan_period_ms;
    uint32_t pause_limit_ms;
    uint32_t cpu_hz;
    char events[sizeof((MtGreeting *)0)->events];
    bool has_session;
    MtSession session;
    MtListen listen;
    char complaint[sizeof((MtGreeting *)0)->complaint]; /* The first mistake found, or "". */
    char output[PATH_MAX];                              /* Absolute, or "". */
} MtSettings;

extern MT_HIDDEN MtSettings mt_settings;

void mt_settings_read(void);

/* Whether MEMTRACE_ONLY and MEMTRACE_CHILDREN allow this process to be traced. It is matched by the
 * name that it was started with and by the path of its executable. */
bool mt_settings_select(const char *name, const char *executable);

/* Appends `path`, with the current folder in front if it is relative. */
void mt_text_add_absolute(MtWriter *text, const char *path);
