/* Redirects the calls that one library makes to a function, and leaves all other callers alone. */
#pragma once

#include "preload/base/loaded-elf.h"

/* Makes the library, which was loaded with RTLD_NOW, call `replacement` in place of `function`. */
void mt_imports_redirect(const MtLoadedElf *elf, const void *function, const void *replacement);
