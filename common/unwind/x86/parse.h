/* Splits an x86 instruction into its fields, in 32-bit or 64-bit code. */
#pragma once

#include "common/unwind/base/arch.h"

enum { MT_X86_ESCAPED = 0x100, MT_X86_VECTOR = 0x200 };

typedef struct {
    uint16_t opcode; /* Plus MT_X86_ESCAPED after 0x0f; MT_X86_VECTOR for all later maps. */
    uint8_t size;
    uint8_t reg;       /* From ModRM, or from the opcode's low bits if it has none. */
    uint8_t rm;        /* A register, or the base of a memory operand, or MT_NO_REGISTER. */
    bool is_memory;    /* `rm` is a base. */
    bool is_full_size; /* The operands are as large as a pointer. */
    int32_t displacement;
    int32_t immediate;
} MtX86Fields;

/* Returns false for bytes that no compiler emits. */
bool mt_x86_parse(const MtView *code, MtAddress address, bool is_64, MtX86Fields *out);
