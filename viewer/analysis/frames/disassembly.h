/* A function's machine code as text, through Capstone. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

typedef struct {
    guint64 address;
    char *text; /* Printable. */
    gboolean is_call;
    guint64 target; /* Of a direct call; or 0. */
} MvInstruction;

/* An array of MvInstruction in order of address, or NULL if Capstone lacks this instruction set.
 * Bytes that are not an instruction are shown as data. `arch` is the name of the module's
 * architecture. */
GArray *mv_disassemble(const MvCode *code, const char *arch);

/* The index of the instruction at an address, or of the call that returns to it. */
guint mv_find_instruction(const GArray *instructions, const char *arch, guint64 address,
                          gboolean is_return_address);
