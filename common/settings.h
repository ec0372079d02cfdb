/* The MEMTRACE_ variables that say how a process is traced. The shim reads them from its own
 * environment, and `memtraced attach` from its own on behalf of a running process. */
#pragma once

#include "common/session.h"

#define MT_SETTING_PREFIX "MEMTRACE_"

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
    char complaint[sizeof((MtGreeting *)0)->complaint]; /* The first mistake found, or "". */
} MtSettings;

/* The value in `entry`, which is NAME=VALUE, or NULL if it sets another variable. */
const char *mt_variable_value(const char *entry, const char *name);

/* Returns NULL if the variable is unset or empty. `environment` may be NULL. */
const char *mt_variable_find(char *const *environment, const char *name);

/* `settings` starts as zeros, but for a complaint. A bad value gives the default. */
void mt_settings_parse(MtSettings *settings, char *const *environment);

/* Notes why a variable is ignored, unless there is a complaint already. */
void mt_settings_complain(MtSettings *settings, char *const *environment, const char *name,
                          const char *problem);

/* Fills in all of a greeting that does not describe the process. */
void mt_settings_start_greeting(const MtSettings *settings, MtGreeting *greeting);
