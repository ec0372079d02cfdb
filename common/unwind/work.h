/* The layout of MtUnwinder.work. No part carries anything from one call to the next. */
#pragma once

#include "common/unwind/cfi.h"

typedef struct {
    MtImage code;
    MtRule candidate;
    MtCfiWork cfi;
} MtWork;
