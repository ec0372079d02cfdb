/* The leak scan. It returns when it is done, with the result or the refusal in `process->scans`. */
#pragma once

#include "collector/model/process.h"
#include "collector/pause/deadline.h"

typedef struct {
    MtModel *model;
    MtMeanwhile *meanwhile;
    void *context;
} MtScanner;

/* The process is running. */
void mt_scan(const MtScanner *scanner, MtProcess *process, MtScanCause cause);

/* Why a thread waits for a scan, if one does. */
static inline MtScanCause mt_scan_awaited_cause(const MtExitState *exit)
{
    return exit->has_begun ? MT_CAUSE_EXIT : exit->scan_cause;
}
