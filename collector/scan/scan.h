/* The leak scan. It returns when it is done, with the result or the refusal in `process->scans`. */
#pragma once

#include "collector/model/process.h"
#include "collector/scan/deadline.h"

typedef struct {
    MtModel *model;
    MtMeanwhile *meanwhile;
    void *context;
} MtScanner;

/* Scans the running process with this serial, or all of them for 0. */
void mt_scan_on_request(const MtScanner *scanner, uint32_t serial);

/* Scans a running process, unless its settings forbid scans that nobody asked for. */
void mt_scan_for_low_memory(const MtScanner *scanner, MtProcess *process);

/* Scans those that wait at their exit, and those whose timer has run out. */
void mt_scan_those_due(const MtScanner *scanner);
