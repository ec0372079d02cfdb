/* One x86 instruction, reduced to what it does to the stack and to the flow of control. */
#pragma once

#include "common/unwind/base/memory.h"

typedef struct {
    MtView view;
    int32_t word; /* 4 or 8 bytes. */
} MtX86Code;

typedef enum {
    MT_X86_NEXT,
    MT_X86_LOSES_SP, /* On to the next, with sp moved by an unknown amount. */
    MT_X86_FORK,     /* To `target`, or on to the next. */
    MT_X86_CALL,     /* To `target`, which is 0 if the call is indirect. */
    MT_X86_BRANCH,   /* To `target`. None from here down goes on to the next. */
    MT_X86_JUMP,     /* Indirect. */
    MT_X86_RETURN,
    MT_X86_STOP, /* A trap, or no instruction at all. */
} MtX86Flow;

typedef enum {
    MT_X86_OTHER,
    MT_X86_PADDING,
    MT_X86_SPILL,       /* Pushes, pops or stores `reg` at `offset` from the earlier sp. */
    MT_X86_PUSH_COPY,   /* Pushes the word below the one that `reg` points at. */
    MT_X86_SETS_FP,     /* bp = sp */
    MT_X86_SP_FROM_FP,  /* sp = bp + a constant */
    MT_X86_POPS_RESULT, /* A return that takes a structure's address off the stack. */
} MtX86Role;

enum { MT_X86_SP = 4, MT_X86_BP = 5 };

typedef struct {
    MtAddress target;
    int32_t growth; /* How far sp falls, leaving out a call's return address. */
    int32_t offset;
    uint8_t size;
    uint8_t flow; /* MtX86Flow */
    uint8_t role; /* MtX86Role */
    uint8_t reg;
} MtX86Instruction;

/* Always yields an instruction of at least one byte. */
void mt_x86_decode(const MtX86Code *code, MtAddress address, MtX86Instruction *out);

/* Whether an instruction seems to start at `address`. */
bool mt_x86_is_boundary(const MtX86Code *code, MtAddress address);
