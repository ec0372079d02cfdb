#include "common/unwind/x86/blocks.h"

#include <string.h>

enum { RUN_UP_BYTES = 48, MAX_PROLOGUE_STEPS = 24 };

/* Decodes the instruction at `address`, but lets none hide `site`. */
static void decode_towards(const MtX86Survey *self, MtAddress address, MtAddress site,
                           MtX86Instruction *out)
{
    mt_x86_decode(&self->code, address, out);
    if (site - address - 1 < out->size - 1U)
        *out = (MtX86Instruction){ .size = (uint8_t)(site - address), .flow = MT_X86_STOP };
}

static void set_bounds(MtX86Survey *self, MtAddress site, unsigned reach)
{
    const MtSpan *span = &self->code.view.span;
    size_t before = site - span->start, after = span->size - before;
    self->end = site + (after < reach ? after : reach);
    self->start = site - (before < reach ? before : reach);
    /* Decoding takes a few instructions to fall into step. */
    for (MtX86Instruction instruction; before > reach && site - self->start > reach - RUN_UP_BYTES;
         self->start += instruction.size)
        mt_x86_decode(&self->code, self->start, &instruction);
}

static void mark_target(MtX86Survey *self, MtAddress address)
{
    MtAddress offset = address - self->start;
    if (offset < self->end - self->start)
        self->targets[offset / 8] |= 1 << offset % 8;
}

static bool is_target(const MtX86Survey *self, MtAddress address)
{
    MtAddress offset = address - self->start;
    return self->targets[offset / 8] >> offset % 8 & 1;
}

static void mark_targets(MtX86Survey *self, MtAddress site)
{
    memset(self->targets, 0, (self->end - self->start) / 8 + 1);
    MtX86Instruction instruction;
    for (MtAddress next = self->start; next < self->end; next += instruction.size) {
        decode_towards(self, next, site, &instruction);
        if (instruction.target)
            mark_target(self, instruction.target);
    }
}

/* Whether "mov %sp,%bp" comes before anything else happens to the stack. */
static bool sets_fp(const MtX86Code *code, MtAddress next)
{
    for (unsigned steps = 0; steps < MAX_PROLOGUE_STEPS; steps++) {
        MtX86Instruction instruction;
        mt_x86_decode(code, next, &instruction);
        if (instruction.flow != MT_X86_NEXT || instruction.growth ||
            instruction.role == MT_X86_SETS_FP)
            return instruction.role == MT_X86_SETS_FP;
        next += instruction.size;
    }
    return false;
}

/* To realign the stack, GCC keeps the CFA in a register, pushes a copy of the return address, opens
 * a record, and then saves that register. Returns how many words below the record, or 0. */
static uint8_t find_cfa_slot(const MtX86Code *code, MtAddress next, unsigned reg)
{
    uint8_t words = 0;
    for (unsigned steps = 0; steps < MAX_PROLOGUE_STEPS; steps++) {
        MtX86Instruction instruction;
        mt_x86_decode(code, next, &instruction);
        words += instruction.growth == code->word;
        if (instruction.role == MT_X86_SPILL && instruction.reg == reg && instruction.growth > 0)
            return words;
        next += instruction.size;
    }
    return 0;
}

static void add_instruction(const MtX86Survey *self, const MtX86Instruction *instruction,
                            MtX86Block *block)
{
    if (instruction->role == MT_X86_SPILL && instruction->reg == MT_X86_BP &&
        (instruction->growth || block->bp_slot == MT_X86_NO_SLOT)) {
        int32_t slot = (int32_t)((uint32_t)block->growth - (uint32_t)instruction->offset);
        block->bp_slot = slot < block->bp_slot ? slot : block->bp_slot;
    }
    if (instruction->growth && !block->moves_sp) {
        block->moves_sp = true;
        block->pops_first = instruction->growth < 0;
    }
    block->growth = (int32_t)((uint32_t)block->growth + (uint32_t)instruction->growth);
    block->uses_record |= instruction->role == MT_X86_SP_FROM_FP;
    block->flow = instruction->flow;
    block->has_callee = instruction->flow == MT_X86_CALL && instruction->target;
    block->distance = instruction->target ? (int32_t)(instruction->target - self->start) : -1;
}

static unsigned cut_blocks(MtX86Survey *self, MtAddress site, bool interrupted)
{
    MtX86Block *block = self->blocks;
    *block = (MtX86Block){ .flow = MT_X86_STOP };
    MtX86Instruction instruction = { 0 };
    unsigned found = 0, copied = MT_X86_SP;
    bool is_padded = false;
    for (MtAddress next = self->start; next < self->end; next += instruction.size) {
        copied = instruction.role == MT_X86_PUSH_COPY ? instruction.reg : MT_X86_SP;
        decode_towards(self, next, site, &instruction);
        bool is_site = next == site && (interrupted || block->flow == MT_X86_NEXT);
        bool is_entered = is_site || is_target(self, next);
        if (instruction.role == MT_X86_PADDING && block->flow >= MT_X86_CALL && !is_entered) {
            is_padded = true;
            continue;
        }
        bool opens_record = instruction.role == MT_X86_SPILL && instruction.reg == MT_X86_BP &&
                            instruction.growth > 0 && sets_fp(&self->code, next + instruction.size);
        if (block->flow != MT_X86_NEXT || is_entered || opens_record) {
            if (block == &self->blocks[MT_X86_MAX_BLOCKS - 1])
                break;
            *++block = (MtX86Block){ .start = (uint16_t)(next - self->start),
                                     .bp_slot = MT_X86_NO_SLOT,
                                     .is_padded = is_padded,
                                     .opens_record = opens_record };
            is_padded = false;
        }
        if (opens_record && copied != MT_X86_SP)
            block->cfa_slot = find_cfa_slot(&self->code, next + instruction.size, copied);
        add_instruction(self, &instruction, block);
        if (interrupted ? is_site : next + instruction.size == site)
            found = (unsigned)(block - self->blocks);
    }
    self->count = (unsigned)(block - self->blocks) + 1;
    return found;
}

unsigned mt_x86_block_at(const MtX86Survey *self, MtAddress address)
{
    MtAddress offset = address - self->start;
    for (unsigned low = 1, high = self->count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (self->blocks[middle].start == offset)
            return middle;
        if (self->blocks[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static bool is_plt_stub(const MtX86Code *code, MtAddress address)
{
    if (MT_VIEW_MATCHES(&code->view, address, "\xf3\x0f\x1e")) /* endbr */
        address += 4;
    MtX86Instruction instruction;
    mt_x86_decode(code, address, &instruction);
    return instruction.flow == MT_X86_JUMP && instruction.size >= 6;
}

static void connect_blocks(MtX86Survey *self)
{
    for (unsigned i = 1; i < self->count; i++) {
        MtX86Block *block = &self->blocks[i];
        unsigned target = mt_x86_block_at(self, mt_x86_target_of(self, block));
        block->goes_to_stub = (block->has_callee || block->flow == MT_X86_BRANCH) &&
                              is_plt_stub(&self->code, mt_x86_target_of(self, block));
        if (target && block->flow == MT_X86_CALL) {
            self->blocks[target].is_called = true;
        } else if (target == i && block->growth) {
            block->flow = MT_X86_LOSES_SP; /* A loop that probes a large frame. */
        } else if (target) {
            self->blocks[target].is_target = true;
            block->target = (uint16_t)target;
        }
    }
}

unsigned mt_x86_survey(MtX86Survey *self, MtAddress site, bool interrupted, unsigned reach)
{
    set_bounds(self, site, reach);
    mark_targets(self, site);
    unsigned found = cut_blocks(self, site, interrupted);
    connect_blocks(self);
    return found;
}
