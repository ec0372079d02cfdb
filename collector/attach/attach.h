/* Puts the shim into a running process, and takes its hooks out again.
 *
 * All that can be worked out while the process runs is worked out first. The keeper then stops
 * every thread, makes a few system calls with one of them, and changes the words that lead to the
 * hooks. No code of the shim's runs until the program itself calls a hook, so no lock matters. The
 * process is fit to run after each step. */
#pragma once

#include "collector/base/notices.h"
#include "collector/ingest/registry.h"
#include "common/settings.h"

typedef struct {
    uint32_t pid;
    const char *shim_path;
    const MtSettings *settings;
    MtSession session; /* By which its children find the collector. */
    uint32_t welcome_flags;
} MtAttachOrder;

typedef struct {
    MtWaits waits;     /* The process's, before and after. They stay the caller's. */
    uint64_t pause_us; /* The longest time for which it was stopped. */
    char problem[MT_NOTICE_BYTES];
} MtAttachOutcome;

/* Returns the new running process, or NULL with the problem set. */
MtProcess *mt_attach(MtRegistry *registry, const MtAttachOrder *order, MtAttachOutcome *outcome);

/* Needs no collector. The process's record, if there is one, is for the caller to end. Returns
 * false with the problem set, also if it was not attached. */
bool mt_detach(uint32_t pid, MtAttachOutcome *outcome);
