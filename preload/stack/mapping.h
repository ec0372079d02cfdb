/* Looks an address up in this process's memory map. */
#pragma once

#include "preload/base/workspace.h"

/* Reads /proc/self/maps, or asks the collector if that fails. `unloads` is the number of modules
 * unloaded so far, so that an answer from before the latest unload is not reused. Returns memory in
 * `workspace`, or NULL if there is no answer yet. */
const MtMapping *mt_mapping_find(MtWorkspace *workspace, uintptr_t address, uint32_t unloads);
