/* What the command line and the MEMTRACE_ variables ask of memtraced. */
#pragma once

#include "collector/perf/settings.h"
#include "common/session.h"

#include "collector/snapshots/schedule.h"
#include <limits.h>
#include <sys/types.h>

typedef enum {
    MT_MODE_FOREGROUND,
    MT_MODE_STARTED_BY_SHIM,
    MT_MODE_RUN,
    MT_MODE_ASK,
    MT_MODE_DUMP,
    MT_MODE_STDIO,
    MT_MODE_SELFTEST,
    MT_MODE_INSPECT,
    MT_MODE_ATTACH,
    MT_MODE_DETACH,
} MtMode;

enum { MT_MAX_ALLOWED_USERS = 16, MT_EXIT_USAGE = 2 };

typedef struct {
    MtMode mode;
    char output[PATH_MAX];       /* Absolute, or "". */
    uint64_t output_limit_bytes; /* 0: none. */
    uint64_t memory_bytes;       /* 0: by what the device has. */
    const char *listen_text;
    MtListen listen;
    bool listens_early;
    MtSnapshotOptions snapshots;
    bool watches_system;
    uid_t allowed_users[MT_MAX_ALLOWED_USERS];
    unsigned allowed_count;
    bool allows_everyone;
    char **command;
    MtPerfSettings perf;

    MtAsk ask;
    const char *operand;   /* A mark's label, the snapshot to dump, or a process. */
    const char *dump_path; /* Also where an inspection goes. */
    bool dumps_text;
    uint32_t pause_limit_ms; /* These two are for an inspection. */
    bool allows_previews;
    bool names_collector; /* By its output and address; otherwise all are asked. */
} MtOptions;
