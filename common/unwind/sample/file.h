/* What the walk needs of an MtUnwindFile. */
#pragma once

#include "common/unwind/sample/frame-index.h"
#include "common/unwind/sample/rule-cache.h"
#include "common/unwind/sample/sample.h"

struct MtUnwindFile {
    const MtArch *arch;
    const uint8_t *bytes;
    MtModule module; /* At the addresses that it was linked for. */
    MtFrameIndex debug_frame;
    MtFrameIndex eh_frame; /* Empty if the module has a table of its own for it. */
    MtRuleCache rules;
};

/* Finds the address that the code at `offset` in the file was linked for. */
bool mt_unwind_file_address_at(const MtUnwindFile *self, uint64_t offset, MtAddress *out);

/* Describes the module as it is when loaded `bias` bytes higher. */
void mt_unwind_file_place(const MtUnwindFile *self, MtAddress bias, MtModule *out);
