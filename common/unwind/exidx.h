/* Finds rules in ARM's exception index, which holds only at call sites. */
#pragma once

#include "common/unwind/base/arch.h"

bool mt_exidx_find_rule(const MtArch *arch, const MtModule *module, MtAddress pc, MtRule *out);
