/* Runs DWARF call frame instructions, for the few registers that a rule covers. */
#pragma once

#include "common/unwind/dwarf-cursor.h"

enum {
    MT_CFI_RA = MT_FRAME_REGISTERS, /* The frame registers' columns come first. */
    MT_CFI_COLUMNS,
    MT_CFI_MAX_REMEMBERED = 8,
};

typedef struct {
    int32_t offset;
    uint8_t how; /* Private to cfi.c, like `cfa_how`. */
} MtCfiColumn;

typedef struct {
    MtCfiColumn columns[MT_CFI_COLUMNS];
    uint32_t cfa_register;
    int32_t cfa_offset;
    uint8_t cfa_how;
} MtCfiRow;

typedef struct {
    /* One function's description, which the caller fills in. */
    MtDwarfCursor cie; /* At the initial instructions. */
    MtDwarfCursor fde; /* At the function's instructions. */
    MtAddress location;
    MtAddress function_bytes;
    uint32_t code_factor;
    int32_t data_factor;
    uint32_t ra_register;
    uint8_t pointer_encoding;

    const MtArch *arch;
    MtCfiRow row, initial, remembered[MT_CFI_MAX_REMEMBERED];
    unsigned remembered_count;
} MtCfiWork;

/* Returns false if the instructions are malformed or say something that no rule can. */
bool mt_cfi_find_rule(const MtArch *arch, MtCfiWork *work, MtAddress address, MtRule *out);
