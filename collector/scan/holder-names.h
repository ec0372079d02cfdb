/* Adds what the desktop needs to name a process's holders: the modules of variables, the vtables of
 * C++ objects, and previews. It reads a few blocks, which can wait until the program runs again. */
#pragma once

#include "collector/scan/layout.h"

void mt_holder_names_add(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                         MtScanResult *result);

/* For a block's first word. If that is the address of a vtable, makes it relative to the module
 * that it returns. Otherwise returns 0. */
uint16_t mt_holder_names_find_class(const MtProcess *process, MtAccess *access,
                                    const MtLayout *layout, uintptr_t *address);
