#include "common/unwind/eh-frame.h"

enum { HEADER_VERSION = 1, LONGEST_AUGMENTATION = 8 };

/* Linkers write 4-byte offsets from the header; for MIPS n64 some write 8-byte ones. */
static unsigned table_format(unsigned encoding)
{
    unsigned format = encoding & MT_EH_FORMAT_MASK;
    bool known = format == MT_EH_SDATA4 || format == MT_EH_SDATA8;
    return known && encoding - format == MT_EH_DATA_RELATIVE ? format : 0;
}

/* Returns the FDE of the last function that starts at or before `address`, or 0. */
static MtAddress search_header(MtDwarfCursor *in, MtAddress address)
{
    MtAddress header = in->next;
    if (mt_dwarf_fixed(in, 1) != HEADER_VERSION)
        return 0;
    unsigned section_encoding = mt_dwarf_fixed(in, 1);
    unsigned count_encoding = mt_dwarf_fixed(in, 1);
    unsigned format = table_format(mt_dwarf_fixed(in, 1));
    mt_dwarf_pointer(in, section_encoding);
    MtAddress high = mt_dwarf_pointer(in, count_encoding);

    MtAddress table = in->next;
    unsigned entry_shift = format == MT_EH_SDATA4 ? 3 : 4;
    if (in->failed || !format || high > (in->end - table) >> entry_shift)
        return 0;

    MtAddress mask = in->word_bytes == 4 ? UINT32_MAX : UINTPTR_MAX;
    MtAddress fde = 0;
    for (MtAddress low = 0; low < high;) {
        MtAddress middle = low + (high - low) / 2;
        in->next = table + (middle << entry_shift);
        if (((header + mt_dwarf_pointer(in, format)) & mask) <= address) {
            fde = (header + mt_dwarf_pointer(in, format)) & mask;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return fde;
}

/* Opens a CIE or FDE, just after its length. */
static bool open_entry(const MtArch *arch, const MtModule *module, MtAddress address,
                       MtDwarfCursor *out)
{
    if (!mt_dwarf_open(arch, module, address, out))
        return false;
    uint32_t length = mt_dwarf_fixed(out, 4);
    if (!length || length > out->end - out->next)
        return false;
    out->end = out->next + length;
    return true;
}

static void read_augmentation(MtCfiWork *work, const char *letters)
{
    MtDwarfCursor *in = &work->cie;
    uint32_t size = mt_dwarf_uleb(in);
    MtAddress start = in->next;
    for (; *letters; letters++) {
        if (*letters == 'R')
            work->pointer_encoding = (uint8_t)mt_dwarf_fixed(in, 1);
        else if (*letters == 'L')
            mt_dwarf_skip(in, 1);
        else if (*letters == 'P')
            mt_dwarf_pointer(in, mt_dwarf_fixed(in, 1) & MT_EH_FORMAT_MASK);
    }
    in->next = start;
    mt_dwarf_skip(in, size);
}

static bool read_cie(MtCfiWork *work, bool *augmented)
{
    MtDwarfCursor *in = &work->cie;
    uint32_t version = mt_dwarf_fixed(in, 1);
    if (version != 1 && version != 3 && version != 4)
        return false;

    char letters[LONGEST_AUGMENTATION];
    for (unsigned i = 0; (letters[i] = (char)mt_dwarf_fixed(in, 1)); i++) {
        if (i + 1 == LONGEST_AUGMENTATION)
            return false;
    }
    if (version == 4)
        mt_dwarf_skip(in, 2); /* The sizes of an address and of a segment selector. */
    work->code_factor = mt_dwarf_uleb(in);
    work->data_factor = mt_dwarf_sleb(in);
    work->ra_register = version == 1 ? mt_dwarf_fixed(in, 1) : mt_dwarf_uleb(in);
    work->pointer_encoding = MT_EH_WORD;

    *augmented = letters[0] == 'z';
    if (*augmented)
        read_augmentation(work, letters + 1);
    return !in->failed && (*augmented || !letters[0]);
}

bool mt_fde_open(const MtArch *arch, const MtModule *module, MtAddress address, bool is_debug,
                 MtCfiWork *work)
{
    MtDwarfCursor *in = &work->fde;
    if (!open_entry(arch, module, address, in))
        return false;
    MtAddress here = in->next, pointer = mt_dwarf_fixed(in, 4);
    MtAddress cie = is_debug ? in->view.span.start + pointer : here - pointer;
    bool augmented;
    if (!open_entry(arch, module, cie, &work->cie) ||
        mt_dwarf_fixed(&work->cie, 4) != (is_debug ? UINT32_MAX : 0) || !read_cie(work, &augmented))
        return false;

    work->location = mt_dwarf_pointer(in, work->pointer_encoding);
    work->function_bytes = mt_dwarf_pointer(in, work->pointer_encoding & MT_EH_FORMAT_MASK);
    if (augmented)
        mt_dwarf_skip(in, mt_dwarf_uleb(in));
    return !in->failed;
}

bool mt_fde_find_rule(const MtArch *arch, const MtRegisters *frame, MtCfiWork *work, MtRule *out)
{
    MtAddress address = mt_fde_key(arch, frame);
    if (address - work->location >= work->function_bytes ||
        !mt_cfi_find_rule(arch, work, address, out))
        return false;
    /* After a call the link register is lost, whatever a table with no entry for it implies. */
    return frame->interrupted || out->form != MT_FORM_LINK_REGISTER;
}

bool mt_eh_frame_open(const MtArch *arch, const MtModule *module, const MtRegisters *frame,
                      MtCfiWork *work)
{
    if (!module->eh_frame_hdr || !mt_dwarf_open(arch, module, module->eh_frame_hdr, &work->fde))
        return false;
    MtAddress fde = search_header(&work->fde, mt_fde_key(arch, frame));
    return fde && mt_fde_open(arch, module, fde, false, work);
}
