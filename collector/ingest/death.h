/* Why a process that is not our child has died, as far as the kernel tells. */
#pragma once

#include "collector/model/process.h"

/* Asks the kernel to report fatal signals. That needs root and CONFIG_PROC_EVENTS. Returns the
 * socket that they come on, or -1. */
int mt_death_listen(void);

/* Applies the reports that have come on that socket, which may be -1. Returns whether one was of a
 * process that still counts as running. */
bool mt_death_read_reports(MtModel *model, int events_fd);

/* For a process that has just gone without exiting. */
void mt_death_explain(MtProcess *process);

bool mt_death_can_read_kernel_log(void);

/* Captures number signals as x86 does. */
int mt_portable_signal(int number);
