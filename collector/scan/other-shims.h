/* Shims in a process besides the one that traces it for us: one that an inspection meets, or one
 * that an earlier attaching left. Their memory is not the program's, and what their hooks saved
 * there would hide leaks. */
#pragma once

#include "collector/scan/layout.h"

/* Adds their memory to the ranges in the access's landmarks. The layout has its segments. */
void mt_other_shims_find(const MtLayout *layout, MtAccess *access);
