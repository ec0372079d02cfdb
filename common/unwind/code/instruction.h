/* One machine instruction, reduced to what it does to the stack and to the flow of control.
 *
 * A decoder models what prologues and epilogues are made of: moves, sums, constants, and loads and
 * stores of whole registers. Of any other instruction it reports just the size and the registers
 * written. A branch and its delay slot are one instruction. */
#pragma once

#include "common/unwind/base/arch.h"

/* Registers have their own numbers, below 32. These follow them. */
enum {
    MT_REG_ZERO = 32,
    MT_REG_TARGET, /* Where MT_FLOW_JUMP goes. */
    MT_REG_BASE,   /* For a decoder's own use within an instruction. */
    MT_REG_COUNT,
};

typedef enum {
    MT_OP_UNKNOWN,      /* dst = something else */
    MT_OP_READ_PC,      /* dst = an address near here, by a call to the next instruction */
    MT_OP_ADD,          /* dst = src + operand */
    MT_OP_OR,           /* dst = src | operand */
    MT_OP_SHIFT,        /* dst = src << operand */
    MT_OP_SET_HIGH,     /* dst = (src & 0xffff) | operand << 16 */
    MT_OP_ADD_REGISTER, /* dst = src + register[operand] */
    MT_OP_SUB_REGISTER, /* dst = src - register[operand] */
    MT_OP_LOAD,         /* dst = memory[src + operand] */
    MT_OP_LITERAL,      /* dst = the first of `src` words of data, `operand` bytes from here */
    MT_OP_STORE,        /* memory[src + operand] = dst */
} MtOpKind;

typedef struct {
    uint8_t kind; /* MtOpKind */
    uint8_t dst, src;
    int32_t operand;
} MtOp;

typedef enum {
    MT_FLOW_NEXT,
    MT_FLOW_STOP,      /* A trap, or no instruction at all. */
    MT_FLOW_BRANCH,    /* To `target`. */
    MT_FLOW_FORK,      /* To `target`, or on to the next. */
    MT_FLOW_JUMP,      /* To MT_REG_TARGET. */
    MT_FLOW_RETURN,    /* The same, and known to be a return. */
    MT_FLOW_CALL,      /* To `target`, which is 0 if the call is indirect. */
    MT_FLOW_LAST_CALL, /* The same, followed by padding. */
} MtFlow;

/* Values below these are ARM's condition codes, in which the low bit negates. */
enum { MT_ALWAYS = 14, MT_SOMETIMES = 15 };

enum { MT_MAX_OPS = 20 };

typedef struct {
    MtAddress address; /* Without the mode bit, like `target`. */
    MtAddress target;
    uint8_t size;
    uint8_t flow;      /* MtFlow */
    uint8_t condition; /* Unless it holds, the whole instruction is skipped. */
    uint8_t it_state;  /* Set by Thumb's IT. */
    uint8_t op_count;
    MtOp ops[MT_MAX_OPS];
} MtInstruction;

typedef enum {
    MT_PROLOGUE_NONE,
    MT_PROLOGUE_MAIN, /* It can be the instruction that opens a frame. */
    MT_PROLOGUE_LEAD, /* It can come before that, to store arguments that came in registers. */
} MtPrologue;

/* An instruction set, and what compilers do with it. */
struct MtIsa {
    /* Fills in `out`, which arrives as a no-op at its address. */
    void (*decode)(const MtArch *arch, const MtView *code, MtInstruction *out);
    MtPrologue (*prologue_at)(const MtView *code, MtAddress address);
    /* Optional. Whether an instruction seems to start at `address`; data can make it err. */
    bool (*is_boundary)(const MtView *code, MtAddress address);
    uint32_t caller_saved; /* A bit for each register. */
    uint8_t alignment;
    uint8_t sp, ra, fp[MT_FRAME_REGISTERS];
    uint8_t frame_pointer;  /* The index in `fp` of the one that this set's code uses as such. */
    uint8_t max_lead_bytes; /* How much MT_PROLOGUE_LEAD can push. */
    uint16_t max_ra_depth;  /* How far below the CFA the return address is saved; 0: any. */
};

extern const MtIsa mt_isa_arm, mt_isa_thumb, mt_isa_aarch64, mt_isa_mips, mt_isa_mips16,
    mt_isa_micromips;

void mt_emit(MtInstruction *out, MtOpKind kind, unsigned dst, unsigned src, int32_t operand);
void mt_emit_unknown(MtInstruction *out, unsigned dst);
void mt_emit_branch(MtInstruction *out, MtFlow flow, int32_t distance);

static inline void mt_emit_constant(MtInstruction *out, unsigned dst, int32_t value)
{
    mt_emit(out, MT_OP_ADD, dst, MT_REG_ZERO, value);
}

static inline void mt_emit_jump(MtInstruction *out, unsigned reg)
{
    mt_emit(out, MT_OP_ADD, MT_REG_TARGET, reg, 0);
    out->flow = MT_FLOW_JUMP;
}

bool mt_instruction_has(const MtInstruction *instruction, MtOpKind kind, unsigned dst);

static inline bool mt_instruction_is_call(const MtInstruction *instruction)
{
    return instruction->flow >= MT_FLOW_CALL;
}
