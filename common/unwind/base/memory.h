/* Bounded reads of the unwound program's memory, in its own byte order. */
#pragma once

#include "common/unwind/base/types.h"

/* Returns the `size` bytes at `address`, or NULL unless all of them are in the span. */
static inline __attribute__((always_inline)) const uint8_t *
mt_span_at(const MtSpan *span, MtAddress address, size_t size)
{
    MtAddress offset = address - span->start;
    if (offset >= span->size || size > span->size - offset)
        return NULL;
    return span->bytes + offset;
}

/* One segment of a module, and the byte order to read it in. */
typedef struct {
    MtSpan span;
    bool big_endian;
    bool has_other_isa; /* See MtArch.isa. */
} MtView;

/* Returns the unsigned number in the 1 to 4 bytes at `address`, or 0 outside the view. */
uint32_t mt_view_read(const MtView *view, MtAddress address, unsigned size);

static inline uint32_t mt_view_u8(const MtView *view, MtAddress address)
{
    return mt_view_read(view, address, 1);
}

static inline uint32_t mt_view_u16(const MtView *view, MtAddress address)
{
    return mt_view_read(view, address, 2);
}

static inline uint32_t mt_view_u32(const MtView *view, MtAddress address)
{
    return mt_view_read(view, address, 4);
}

/* Finds the segment that holds `address`. */
bool mt_view_find(const MtArch *arch, const MtModule *module, MtAddress address, MtView *out);

/* Reads an aligned pointer-sized word. */
bool mt_stack_read(const MtArch *arch, const MtSpan *stack, MtAddress address, MtAddress *out);

/* Bits `high` down to `low` of `word`, as the processor manuals number them. */
static inline uint32_t mt_bits(uint32_t word, unsigned high, unsigned low)
{
    return (word >> low) & (UINT32_MAX >> (31 - high + low));
}

static inline int32_t mt_sign_extend(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

static inline MtAddress mt_address_add(MtAddress address, int32_t offset)
{
    return address + (MtAddress)(intptr_t)offset;
}

/* Whether the `size` bytes at `address` are those of `pattern`. */
bool mt_view_matches(const MtView *view, MtAddress address, const char *pattern, size_t size);

#define MT_VIEW_MATCHES(view, address, literal) \
    mt_view_matches(view, address, literal, sizeof(literal) - 1)

/* Whether `word` starts at a multiple of `step` bytes before `address`, within `window` bytes. */
bool mt_view_has_word_before(const MtView *view, MtAddress address, uint32_t word, unsigned step,
                             unsigned window);
