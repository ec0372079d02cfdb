/* The inside of an MtSampleWalker. */
#pragma once

#include "common/unwind/sample/file.h"
#include "common/unwind/work.h"

typedef struct {
    MtUnwindFile *file;
    MtAddress bias;
} MtPlace;

struct MtSampleWalker {
    const MtCpuSample *sample;
    MtUnwinder unwinder;
    /* The module whose rule is being derived has to outlast the look-ups of possible callers. */
    MtPlace deriving;
    MtModule deriving_module, other_module;
    MtRules alternatives;
    MtWork work;
};
