/* What a survey shows about the call that ends a block. */
#pragma once

#include "common/unwind/x86/blocks.h"

/* The ABI aligns the stack at calls. Compilers depart from that only for callees of their own. */
enum { MT_X86_ALIGNMENT = 16 };

static inline bool mt_x86_calls_own_code(const MtX86Block *block)
{
    return block->has_callee && !block->goes_to_stub;
}

/* A 32-bit function that returns a structure pops its address. */
bool mt_x86_may_pop_result(const MtX86Survey *self, const MtX86Block *call);

/* Whether arguments may be on the stack. GCC can leave them there over further calls. */
bool mt_x86_has_arguments(const MtX86Survey *self, const MtX86Block *call);

/* Whether the callee, or another call to it, shows that it comes back. */
bool mt_x86_callee_returns(const MtX86Survey *self, const MtX86Block *call);

/* Sets `ends_in_doubt` for every call to a callee that ends some function. */
void mt_x86_doubt_last_callees(MtX86Survey *self);
