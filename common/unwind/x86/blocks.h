/* Splits the code around an address into basic blocks, which control enters only at the top. The
 * result is called a survey. A "record" here is a frame record: the saved bp, which bp points at.
 *
 * x86 compilers keep data out of the code, so it can be decoded straight through. That shows every
 * branch, even in the parts that only a jump table or an exception leads to. */
#pragma once

#include "common/unwind/x86/decode.h"

enum { MT_X86_MAX_REACH_BYTES = 27 << 10, MT_X86_MAX_BLOCKS = 5000 };

enum { MT_X86_NO_SLOT = INT32_MAX };

/* A depth is the distance from sp up to the CFA. It is one word at a function's start. */
typedef struct {
    uint16_t start;   /* From the start of the survey. */
    uint16_t target;  /* The block that it branches to, or 0. */
    int32_t growth;   /* Of the depth, from its start to its end. */
    int32_t bp_slot;  /* The highest place that bp moves to or from, in the same terms. */
    int32_t distance; /* From the start of the survey to the last instruction's target. */
    uint8_t flow;     /* The last instruction's MtX86Flow. */
    uint8_t cfa_slot; /* With a realigned record: the CFA is kept so many words below it. */

    bool is_target : 1;
    bool is_called : 1;
    bool is_padded : 1;    /* Padding lies between it and the block before. */
    bool opens_record : 1; /* It starts by pushing bp, and points bp at that. */
    bool uses_record : 1;  /* It sets sp from bp. */
    bool moves_sp : 1;
    bool pops_first : 1;   /* The first thing that it does to sp. */
    bool has_callee : 1;   /* It ends in a direct call. */
    bool goes_to_stub : 1; /* Its call or jump is to the PLT. */

    /* The rest starts as zeros. calls.c, ties.c and depths.c fill it in. */
    bool is_returned_to : 1; /* The call before it comes back. */
    bool ends_in_doubt : 1;  /* Its callee does not come back from some other call. */
    bool leaves : 1;         /* Some path from it gets out of the function. */
    uint8_t phase;           /* What its depth would be modulo 16, to align its calls. */
    uint16_t parent, frame;
    int32_t below_parent;
} MtX86Block;

/* Block 0 holds no code. */
typedef struct {
    MtX86Code code;
    MtAddress start, end;
    unsigned count;
    uint8_t targets[2 * MT_X86_MAX_REACH_BYTES / 8 + 1]; /* A bit for each byte. */
    MtX86Block blocks[MT_X86_MAX_BLOCKS];
} MtX86Survey;

/* Surveys up to `reach` bytes on each side of `site`, in `self->code`. Returns the block that ends
 * at the site if it is a return address, or else the one that starts there; or 0. */
unsigned mt_x86_survey(MtX86Survey *self, MtAddress site, bool interrupted, unsigned reach);

/* Returns the block that starts at `address`, or 0. */
unsigned mt_x86_block_at(const MtX86Survey *self, MtAddress address);

static inline MtAddress mt_x86_target_of(const MtX86Survey *self, const MtX86Block *block)
{
    return mt_address_add(self->start, block->distance);
}
