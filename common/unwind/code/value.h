/* What is known of a register, in terms of the registers at the start of a walk through code. */
#pragma once

#include "common/unwind/base/types.h"

/* MtRuleBase, and the return address. */
enum { MT_BASE_RA = MT_BASE_SP + 1, MT_BASES };

typedef enum {
    MT_VALUE_UNKNOWN,
    MT_VALUE_SPENT,    /* The link register after a call. No correct path uses it. */
    MT_VALUE_CONSTANT, /* offset */
    MT_VALUE_SUM,      /* base + offset */
    MT_VALUE_LOADED,   /* memory[base + offset] */
} MtValueKind;

/* One word, because a walk keeps every register for each of hundreds of paths. That limits
 * frames to 64 MiB. */
enum { MT_VALUE_OFFSET_BITS = 27 };

typedef struct {
    signed int offset : MT_VALUE_OFFSET_BITS;
    unsigned kind : 3;
    unsigned base : 2;
} MtValue;

static inline MtValue mt_value(MtValueKind kind, unsigned base, int32_t offset)
{
    MtValue value = { .offset = offset, .kind = kind, .base = base };
    return value.offset == offset ? value : (MtValue){ 0 };
}

static inline bool mt_value_equal(MtValue a, MtValue b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

/* Whether this is what `base` held at the start. */
static inline bool mt_value_is_initial(MtValue value, unsigned base)
{
    return mt_value_equal(value, mt_value(MT_VALUE_SUM, base, 0));
}

static inline bool mt_value_is_sum_of(MtValue value, unsigned base)
{
    return value.kind == MT_VALUE_SUM && value.base == base;
}
