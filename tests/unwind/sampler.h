/* The file that sampler.c writes. Only little-endian targets can be read on this machine. */
#pragma once

#include <stdint.h>

enum { SAMPLE_COPY_BYTES = 32 << 10 };

/* The copy of the stack follows. */
typedef struct {
    uint64_t pc, sp, fp[2], lr, stack_bytes;
} SampleHead;
