/* Judges whether an address can be a caller's. */
#pragma once

#include "common/unwind/base/arch.h"
#include "common/unwind/unwind.h"

/* Returns the module of the code at `pc`, and its segment in `code`; or NULL. */
const MtModule *mt_caller_find_code(const MtUnwinder *unwinder, MtAddress pc, bool likely,
                                    MtView *code);

/* mt_unwind_is_return_address(), with the `likely` that MtUnwinder.find_module takes. */
bool mt_caller_is_plausible(const MtUnwinder *unwinder, MtAddress address, bool likely);
