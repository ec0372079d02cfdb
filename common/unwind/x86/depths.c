#include "common/unwind/x86/depths.h"

#include "common/unwind/x86/calls.h"

enum { NO_PHASE = MT_X86_ALIGNMENT };

typedef enum {
    TRUST_NONE,
    TRUST_LAST,
    TRUST_WEAK,
    TRUST_KNOWN,
    TRUST_POPS,
    TRUST_MERGE,
    TRUST_FULL
} Trust;

static void tie_certainties(MtX86Survey *self)
{
    uint32_t word = (uint32_t)self->code.word;
    for (unsigned i = 1; i < self->count; i++) {
        const MtX86Block *block = &self->blocks[i];
        uint32_t growth = (uint32_t)block->growth;
        if (block->is_called)
            mt_x86_tie(self, 0, i, word);
        if (block->flow == MT_X86_RETURN || (block->flow == MT_X86_BRANCH && block->goes_to_stub))
            mt_x86_tie(self, 0, i, word - growth);
        if ((block->flow == MT_X86_NEXT || block->flow == MT_X86_FORK) && i + 1 < self->count)
            mt_x86_tie(self, i, i + 1, growth);
        if (block->target)
            mt_x86_tie(self, i, block->target, growth);
    }
    for (unsigned i = 1; i < self->count; i++)
        self->blocks[i].opens_record &=
            !self->blocks[i].opens_record || mt_x86_tie(self, 0, i, word);
}

static void find_phases(MtX86Survey *self)
{
    uint32_t below;
    for (unsigned i = 1; i < self->count; i++) {
        const MtX86Block *block = &self->blocks[i];
        MtX86Block *root = &self->blocks[mt_x86_root_of(self, i, &below)];
        if (block->flow == MT_X86_CALL &&
            (root->phase == NO_PHASE || !mt_x86_calls_own_code(block)))
            root->phase = -(below + (uint32_t)block->growth) % MT_X86_ALIGNMENT;
    }
    for (unsigned i = 1; i < self->count; i++) {
        const MtX86Block *root = &self->blocks[mt_x86_root_of(self, i, &below)];
        if (root->phase != NO_PHASE)
            self->blocks[i].phase = (root->phase + below) % MT_X86_ALIGNMENT;
    }
}

static unsigned phase_of(MtX86Survey *self, unsigned index)
{
    int32_t depth;
    return mt_x86_depth_from(self, 0, index, &depth) ? (uint32_t)depth % MT_X86_ALIGNMENT
                                                     : self->blocks[index].phase;
}

/* How likely the call before a block is to come back to it. */
static Trust trust_in_return(MtX86Survey *self, unsigned index, Trust least)
{
    const MtX86Block *block = &self->blocks[index], *call = block - 1;
    if (call->flow != MT_X86_CALL || block->is_returned_to || block->is_called ||
        block->opens_record || (block->is_padded && !block->is_target && call->ends_in_doubt))
        return TRUST_NONE;
    int32_t depth;
    if (mt_x86_is_frameless(self, index) && !mt_x86_depth_from(self, 0, index - 1, &depth))
        return TRUST_NONE;
    unsigned phase = phase_of(self, index);
    unsigned shift =
        (phase_of(self, index - 1) + (uint32_t)call->growth - phase) % MT_X86_ALIGNMENT;
    if (call->ends_in_doubt)
        return TRUST_LAST;
    if (phase != NO_PHASE && shift)
        return shift == 4 && mt_x86_may_pop_result(self, call) ? TRUST_POPS : TRUST_LAST;
    bool is_tidy = block->pops_first || !mt_x86_has_arguments(self, call);
    if (is_tidy && !block->is_padded)
        return block->is_target ? TRUST_MERGE : TRUST_FULL;
    return least == TRUST_KNOWN && mt_x86_callee_returns(self, call) ? TRUST_KNOWN : TRUST_WEAK;
}

static void tie_returns(MtX86Survey *self, Trust least)
{
    for (unsigned i = 2; i < self->count; i++) {
        Trust trust = trust_in_return(self, i, least);
        uint32_t growth = (uint32_t)self->blocks[i - 1].growth - (trust == TRUST_POPS ? 4 : 0);
        if (trust >= least)
            self->blocks[i].is_returned_to = mt_x86_tie(self, i - 1, i, growth);
    }
}

/* Code that nothing leads to is a function if that aligns its calls. */
static void tie_starts(MtX86Survey *self, bool after_calls)
{
    for (unsigned i = 2; i < self->count; i++) {
        const MtX86Block *block = &self->blocks[i];
        if (mt_x86_is_orphan(self, i) && block->phase == self->code.word && !block->pops_first &&
            (after_calls || block[-1].flow != MT_X86_CALL || block->is_padded))
            mt_x86_tie(self, 0, i, (uint32_t)self->code.word);
    }
}

void mt_x86_assume_start(MtX86Survey *self, unsigned site)
{
    uint32_t below;
    unsigned first = mt_x86_root_of(self, site, &below);
    if (mt_x86_is_orphan(self, first) &&
        (self->start + self->blocks[first].start) % MT_X86_ALIGNMENT == 0)
        mt_x86_tie(self, 0, first, (uint32_t)self->code.word);
}

/* With no call to go by, it may be a function that only jumps on. Those are aligned, and don't
 * start by keeping the exception that is in ax. */
static bool may_be_landing_pad(MtX86Survey *self, unsigned index)
{
    MtAddress address = self->start + self->blocks[index].start;
    const MtX86Block *block = &self->blocks[index];
    if (block->is_padded || (block->moves_sp && phase_of(self, index) == NO_PHASE))
        return false;
    if (phase_of(self, index) != NO_PHASE || address % MT_X86_ALIGNMENT)
        return true;
    address += MT_VIEW_MATCHES(&self->code.view, address, "\xf3\x0f\x1e") ? 4 : 0; /* endbr */
    address += mt_view_u8(&self->code.view, address) >> 1 == 0x48 >> 1;            /* REX.W */
    return (mt_view_u16(&self->code.view, address) & 0xf8ff) == 0xc089;
}

typedef enum { ADOPT_CLEAR_CASES, ADOPT_CASES, ADOPT_ALL } Adoption;

/* The latest blocks of a function that end in a jump table, and anywhere in its body; or 0. */
typedef struct {
    unsigned table, body;
} Parents;

static void note_parent(MtX86Survey *self, unsigned index, Parents *parents)
{
    const MtX86Block *block = &self->blocks[index];
    int32_t depth;
    if (mt_x86_depth_from(self, 0, index, &depth) &&
        (uint32_t)depth + (uint32_t)block->growth == (uint32_t)self->code.word)
        return;
    if (block->flow == MT_X86_FORK || (block->flow == MT_X86_CALL && !parents->body))
        parents->body = index;
    if (block->flow != MT_X86_JUMP)
        return;
    /* Any other jump is a tail call. */
    if (mt_x86_is_orphan(self, index) ? block->growth >= 0 && parents->body
                                      : block->growth >= 0 || phase_of(self, index) != NO_PHASE)
        parents->table = index;
}

static bool tie_to_end(MtX86Survey *self, unsigned parent, unsigned index)
{
    return mt_x86_tie(self, parent, index, (uint32_t)self->blocks[parent].growth);
}

static void adopt(MtX86Survey *self, unsigned index, const Parents *parents, Adoption which)
{
    const MtX86Block *block = &self->blocks[index];
    bool follows_call = block[-1].flow == MT_X86_CALL;
    if (which == ADOPT_CLEAR_CASES && (block->phase || (follows_call && !block[-1].ends_in_doubt)))
        return;
    unsigned parent = parents->table;
    if (!parent && which == ADOPT_ALL && may_be_landing_pad(self, index))
        parent = parents->body;
    /* After alloca(), depths can disagree within one frame. */
    if (parent && (tie_to_end(self, parent, index) || (which == ADOPT_ALL && !follows_call)))
        mt_x86_share_frame(self, parent, index);
}

/* Other code that nothing leads to is a case of the latest jump table, or else a landing pad. */
static void adopt_orphans(MtX86Survey *self, Adoption which)
{
    Parents parents = { 0 };
    for (unsigned i = 1; i < self->count; i++) {
        const MtX86Block *before = &self->blocks[i - 1];
        if (mt_x86_starts_function(self, i))
            parents = (Parents){ 0 };
        else if (mt_x86_is_orphan(self, i))
            adopt(self, i, &parents, which);
        /* GCC can keep sp in a register while it pushes a large argument. */
        if (which == ADOPT_ALL && parents.body && before->flow == MT_X86_LOSES_SP &&
            !before->uses_record && !mt_x86_is_frameless(self, i))
            tie_to_end(self, parents.body, i);
        note_parent(self, i, &parents);
    }
}

void mt_x86_solve(MtX86Survey *self)
{
    for (unsigned i = 0; i < self->count; i++) {
        self->blocks[i].parent = self->blocks[i].frame = (uint16_t)i;
        self->blocks[i].phase = NO_PHASE;
    }
    tie_certainties(self);
    find_phases(self);
    tie_starts(self, false);
    mt_x86_doubt_last_callees(self);
    tie_returns(self, TRUST_FULL);
    adopt_orphans(self, ADOPT_CLEAR_CASES);
    tie_returns(self, TRUST_MERGE);
    tie_returns(self, TRUST_POPS);
    tie_starts(self, true);
    tie_returns(self, TRUST_KNOWN);
    adopt_orphans(self, ADOPT_CASES);
    tie_returns(self, TRUST_WEAK);
    adopt_orphans(self, ADOPT_ALL);
    tie_returns(self, TRUST_LAST);
    for (unsigned i = 1; i < self->count; i++) {
        if (mt_x86_is_run_into(&self->blocks[i]))
            mt_x86_share_frame(self, i - 1, i);
        if (self->blocks[i].target)
            mt_x86_share_frame(self, i, self->blocks[i].target);
    }
}
