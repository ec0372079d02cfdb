/* One reading of a process's totals: what it is charged, its address space, descriptors and
 * threads. What the profiler has put into the process is taken off. */
#pragma once

#include "collector/model/process.h"

/* Updates the measures of a running process. Those that cannot be read stay as they were. */
void mt_reading_take(MtProcess *process);
