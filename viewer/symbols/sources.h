/* Finds the desktop's copy of a source file. */
#pragma once

#include "viewer/symbols/activity.h"
#include "viewer/symbols/module-info.h"
#include "viewer/symbols/paths.h"

/* `file` is as the debug information of `module` has it, and `paths` is a copy. Blocks, since it
 * may ask debuginfod. Returns NULL unless there is a regular file. */
char *mv_source_find(const MvSymbolPaths *paths, const MvModuleInfo *module, const char *file,
                     MvActivity *activity);
