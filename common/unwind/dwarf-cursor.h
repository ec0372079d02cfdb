/* Reads DWARF's numbers from a segment. A read past `end` sets `failed` and yields zero. */
#pragma once

#include "common/unwind/base/arch.h"

/* The pointer encodings of .eh_frame: a format in the low half, a base in the high half. */
enum {
    MT_EH_WORD = 0x00,
    MT_EH_ULEB128 = 0x01,
    MT_EH_UDATA2 = 0x02,
    MT_EH_UDATA4 = 0x03,
    MT_EH_UDATA8 = 0x04,
    MT_EH_SLEB128 = 0x09,
    MT_EH_SDATA2 = 0x0a,
    MT_EH_SDATA4 = 0x0b,
    MT_EH_SDATA8 = 0x0c,
    MT_EH_FORMAT_MASK = 0x0f,
    MT_EH_PC_RELATIVE = 0x10,
    MT_EH_DATA_RELATIVE = 0x30,
};

typedef struct {
    MtView view;
    MtAddress next;
    MtAddress end;
    uint8_t word_bytes;
    bool failed;
} MtDwarfCursor;

/* Opens a cursor from `address` to the end of its segment. */
bool mt_dwarf_open(const MtArch *arch, const MtModule *module, MtAddress address,
                   MtDwarfCursor *out);

void mt_dwarf_skip(MtDwarfCursor *cursor, MtAddress size);
uint32_t mt_dwarf_fixed(MtDwarfCursor *cursor, unsigned size);

/* These keep the low 32 bits, which is all that a stack frame needs. */
uint32_t mt_dwarf_uleb(MtDwarfCursor *cursor);
int32_t mt_dwarf_sleb(MtDwarfCursor *cursor);

/* Reads an absolute or pc-relative pointer, and fails on any other. */
MtAddress mt_dwarf_pointer(MtDwarfCursor *cursor, unsigned encoding);
