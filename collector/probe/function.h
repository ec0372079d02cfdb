/* Finds the place in a file that a user means, and the function around it. */
#pragma once

#include "collector/probe/symbols.h"
#include "common/unwind/base/memory.h"
#include "common/unwind/sample/sample.h"

typedef struct {
    MtSymbolFile symbols;
    MtUnwindFile *tables;
    MtSampleWalker *scratch;
} MtProbedFile;

typedef struct {
    uint64_t offset;    /* In the file. */
    MtAddress address;  /* This and `start` have no mode bit. */
    MtAddress start;    /* Of the function. */
    MtAddress bytes;    /* Of the function, or 0 if that is not known. */
    bool is_compressed; /* Thumb, MIPS16 or microMIPS. */
    bool has_symbol;
    MtView code;
} MtProbedFunction;

/* `place` is NAME, NAME+BYTES, or an offset in the file. Returns NULL, or a constant text that says
 * why there is no such place. */
const char *mt_probed_function_find(const MtProbedFile *file, const char *place,
                                    MtProbedFunction *out);
