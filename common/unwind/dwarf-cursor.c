#include "common/unwind/dwarf-cursor.h"

enum { LONGEST_LEB_BITS = 70 };

bool mt_dwarf_open(const MtArch *arch, const MtModule *module, MtAddress address,
                   MtDwarfCursor *out)
{
    if (!mt_view_find(arch, module, address, &out->view))
        return false;
    out->next = address;
    out->end = out->view.span.start + out->view.span.size;
    out->word_bytes = arch->word_bytes;
    out->failed = false;
    return true;
}

static void fail(MtDwarfCursor *cursor)
{
    cursor->next = cursor->end;
    cursor->failed = true;
}

void mt_dwarf_skip(MtDwarfCursor *cursor, MtAddress size)
{
    if (size > cursor->end - cursor->next)
        fail(cursor);
    else
        cursor->next += size;
}

uint32_t mt_dwarf_fixed(MtDwarfCursor *cursor, unsigned size)
{
    MtAddress address = cursor->next;
    mt_dwarf_skip(cursor, size);
    return cursor->failed ? 0 : mt_view_read(&cursor->view, address, size);
}

static uint32_t read_leb(MtDwarfCursor *cursor, bool is_signed)
{
    uint32_t value = 0;
    for (unsigned shift = 0; shift < LONGEST_LEB_BITS; shift += 7) {
        uint32_t byte = mt_dwarf_fixed(cursor, 1);
        if (shift < 32)
            value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && shift + 7 < 32 ? (uint32_t)mt_sign_extend(value, shift + 7) : value;
    }
    fail(cursor);
    return 0;
}

uint32_t mt_dwarf_uleb(MtDwarfCursor *cursor)
{
    return read_leb(cursor, false);
}

int32_t mt_dwarf_sleb(MtDwarfCursor *cursor)
{
    return (int32_t)read_leb(cursor, true);
}

static MtAddress read_eight_bytes(MtDwarfCursor *cursor)
{
    uint64_t first = mt_dwarf_fixed(cursor, 4);
    uint64_t second = mt_dwarf_fixed(cursor, 4);
    return (MtAddress)(cursor->view.big_endian ? first << 32 | second : second << 32 | first);
}

static MtAddress read_format(MtDwarfCursor *cursor, unsigned format)
{
    switch (format) {
    case MT_EH_WORD:
        return cursor->word_bytes == 8 ? read_eight_bytes(cursor) : mt_dwarf_fixed(cursor, 4);
    case MT_EH_ULEB128:
        return mt_dwarf_uleb(cursor);
    case MT_EH_UDATA2:
        return mt_dwarf_fixed(cursor, 2);
    case MT_EH_UDATA4:
        return mt_dwarf_fixed(cursor, 4);
    case MT_EH_UDATA8:
    case MT_EH_SDATA8:
        return read_eight_bytes(cursor);
    case MT_EH_SLEB128:
        return mt_address_add(0, mt_dwarf_sleb(cursor));
    case MT_EH_SDATA2:
        return mt_address_add(0, (int16_t)mt_dwarf_fixed(cursor, 2));
    case MT_EH_SDATA4:
        return mt_address_add(0, (int32_t)mt_dwarf_fixed(cursor, 4));
    default:
        fail(cursor);
        return 0;
    }
}

MtAddress mt_dwarf_pointer(MtDwarfCursor *cursor, unsigned encoding)
{
    unsigned base = encoding & ~(unsigned)MT_EH_FORMAT_MASK;
    MtAddress origin = base == MT_EH_PC_RELATIVE ? cursor->next : 0;
    if (base && base != MT_EH_PC_RELATIVE)
        fail(cursor);
    MtAddress value = origin + read_format(cursor, encoding & MT_EH_FORMAT_MASK);
    return cursor->word_bytes == 4 ? (uint32_t)value : value;
}
