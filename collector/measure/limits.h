/* Finds the limits that a process can run into, and the room that is left under each. */
#pragma once

#include "collector/measure/cgroups.h"
#include "collector/model/process.h"

/* Finds which limits a running process has now. That takes a dozen files or so. */
void mt_limits_find(MtProcess *process, MtCgroups *groups);

/* Brings the room under each up to date with the process's measures. */
void mt_limits_update(MtProcess *process, MtCgroups *groups);
