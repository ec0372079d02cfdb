/* The layout of MtUnwinder.work. No part carries anything from one call to the next. */
#pragma once

#include "common/unwind/cfi.h"
#include "common/unwind/code/analyse.h"
#include "common/unwind/x86/blocks.h"

typedef struct {
    MtView code;
    MtRule candidate;
    MtRegisters caller;
    MtCfiWork cfi;
    MtRules rules;
    union {
        MtAnalysis analysis;
        MtX86Survey survey;
    } analyser;
} MtWork;
