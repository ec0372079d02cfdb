/* Recognises the code at a module's entry point, which has no caller. */
#pragma once

#include "common/unwind/base/arch.h"

/* MtArch.is_process_start, with an MtAnalysis for its work. */
bool mt_entry_contains(const MtArch *arch, const MtView *code, MtAddress entry, MtAddress pc,
                       void *work);
