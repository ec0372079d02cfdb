/* Processes that have outlived their collector. Such a process still maps its ring, whose name in
 * /proc/PID/maps says whose it was. A new collector writes an invitation into that ring, and the
 * shim joins again at its next allocation. A shim never tries that by itself, since a seccomp
 * filter might kill the program for it. */
#pragma once

#include "collector/base/shared-memory.h"

#include "common/session.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t pid;
    const char *name;
    uint64_t session; /* The mt_session_name() of its collector's settings. */
} MtOrphan;

void mt_orphans_name_ring(uint32_t pid, uint64_t session, char out[MT_SHARED_NAME_BYTES]);

/* The pid of the collector that traces the process, or 0. `out` gets where it listens. */
uint32_t mt_orphans_find_collector(uint32_t pid, MtSession *out);

/* Finds those whose memory map we may read. */
void mt_orphans_visit(void (*visit)(void *context, const MtOrphan *orphan), void *context);

/* Invites those of `session`, whose name the caller has bound. A failure gives a notice. */
void mt_orphans_invite(uint64_t session);
