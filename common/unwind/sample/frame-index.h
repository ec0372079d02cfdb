/* Finds FDEs in a section that comes with no sorted table: .debug_frame, or the .eh_frame of a
 * static program. All addresses are the file's own, with no load bias. */
#pragma once

#include "common/unwind/cfi.h"

/* A larger section is indexed only in part. An entry takes two words. */
enum { MT_MAX_INDEXED_FUNCTIONS = 1 << 17 };

typedef struct {
    MtAddress start, fde;
} MtIndexedFunction;

typedef struct {
    MtSpan section; /* The caller sets these two, and zeroes the rest. */
    bool is_debug;
    bool is_built;
    size_t count;
    MtIndexedFunction *functions;
} MtFrameIndex;

/* As mt_eh_frame_open(). Builds the index on its first use. */
bool mt_frame_index_open(MtFrameIndex *self, const MtArch *arch, const MtRegisters *frame,
                         MtCfiWork *work);

void mt_frame_index_clear(MtFrameIndex *self);
