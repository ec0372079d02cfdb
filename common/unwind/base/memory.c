#include "common/unwind/base/memory.h"

#include "common/unwind/base/arch.h"

#include <string.h>

static MtAddress decode_number(const uint8_t *bytes, unsigned size, bool big_endian)
{
    MtAddress value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

uint32_t mt_view_read(const MtView *view, MtAddress address, unsigned size)
{
    const uint8_t *bytes = mt_span_at(&view->span, address, size);
    return bytes ? (uint32_t)decode_number(bytes, size, view->big_endian) : 0;
}

bool mt_view_find(const MtArch *arch, const MtModule *module, MtAddress address, MtView *out)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        if (mt_span_at(&module->segments[i].memory, address, 1)) {
            out->span = module->segments[i].memory;
            out->big_endian = arch->big_endian;
            out->has_other_isa = module->elf_flags & arch->other_isa_flag;
            return true;
        }
    }
    return false;
}

bool mt_stack_read(const MtArch *arch, const MtSpan *stack, MtAddress address, MtAddress *out)
{
    const uint8_t *bytes = mt_span_at(stack, address, arch->word_bytes);
    if (!bytes || address & (arch->word_bytes - 1U))
        return false;
    *out = decode_number(bytes, arch->word_bytes, arch->big_endian);
    return true;
}

bool mt_view_matches(const MtView *view, MtAddress address, const char *pattern, size_t size)
{
    const uint8_t *bytes = mt_span_at(&view->span, address, size);
    return bytes && !memcmp(bytes, pattern, size);
}

bool mt_view_has_word_before(const MtView *view, MtAddress address, uint32_t word, unsigned step,
                             unsigned window)
{
    for (unsigned back = step; back <= window; back += step) {
        if (mt_view_u32(view, address - back) == word)
            return true;
    }
    return false;
}
