/* The file in the state folder that lists the modules of its snapshots, one path on a line. It lets
 * a viewer fetch them after a reboot, when no traced process has named them yet. */
#pragma once

#include "collector/model/modules.h"

void mt_module_list_update(const MtModules *modules, int folder);
bool mt_module_list_has(const char *path);
