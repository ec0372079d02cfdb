/* When a process is scanned. */
#pragma once

#include "collector/scan/scan.h"

/* Scans the running process with this serial, or all of them for 0. */
void mt_scan_on_request(const MtScanner *scanner, uint32_t serial);

/* Scans a running process, unless its settings forbid scans that nobody asked for. */
void mt_scan_for_low_memory(const MtScanner *scanner, MtProcess *process);

/* The same for those that have grown by a quarter since their latest scan, if they are daemons or
 * close to a limit. A process that is killed leaves no time for a scan. */
void mt_scan_growers(const MtScanner *scanner);

/* Scans the process with this pid and its descendants, or all for 0, unless their settings forbid
 * scans that nobody asked for. Call it just before they are stopped. */
void mt_scan_before_stop(const MtScanner *scanner, uint32_t pid);

/* Takes note of those that wait before an exec or a signal, so that they keep waiting. */
void mt_scan_note_waiting(const MtScanner *scanner);

/* Scans those that wait at their end, and those whose timer has run out. */
void mt_scan_those_due(const MtScanner *scanner);

/* Makes the calls that a pause restarted time out when they would have. Returns the milliseconds
 * until it must be called again. */
unsigned mt_scan_end_waits(const MtScanner *scanner);
