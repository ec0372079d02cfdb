#include "common/unwind/cfi.h"

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
};

/* Where a register's value is. */
enum { IN_PLACE, UNDEFINED, AT_CFA, AT_FRAME_POINTER, ELSEWHERE };

/* How the CFA follows from its register and offset. */
enum { CFA_UNKNOWN, CFA_SUM, CFA_LOADED };

static int column_of(const MtCfiWork *work, uint32_t reg)
{
    if (reg == work->ra_register)
        return MT_CFI_RA;
    for (int i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (reg == work->arch->dwarf_fp[i] && reg != MT_NO_REGISTER)
            return i;
    }
    return -1;
}

static void set_column(MtCfiWork *work, uint32_t reg, uint8_t how, int32_t offset)
{
    int column = column_of(work, reg);
    if (column >= 0)
        work->row.columns[column] = (MtCfiColumn){ .how = how, .offset = offset };
}

static void restore_column(MtCfiWork *work, uint32_t reg)
{
    int column = column_of(work, reg);
    if (column >= 0)
        work->row.columns[column] = work->initial.columns[column];
}

static int32_t factored(const MtCfiWork *work, uint32_t operand)
{
    return (int32_t)(operand * (uint32_t)work->data_factor);
}

/* Consumes an expression. Returns whether it is "frame pointer + offset", followed by a load if
 * `loads`: the two that GCC writes for a realigned stack. */
static bool read_frame_expression(MtCfiWork *work, MtDwarfCursor *in, bool loads, int32_t *offset)
{
    uint32_t size = mt_dwarf_uleb(in);
    MtAddress start = in->next;
    bool matches = size >= 2 && mt_dwarf_fixed(in, 1) - OP_BREG0 == work->arch->dwarf_fp[0];
    *offset = matches ? mt_dwarf_sleb(in) : 0;
    matches = matches && (!loads || mt_dwarf_fixed(in, 1) == OP_DEREF) && in->next - start == size;
    in->next = start;
    mt_dwarf_skip(in, size);
    return matches;
}

/* Runs an instruction whose first operand is the register that it describes. */
static void describe_register(MtCfiWork *work, MtDwarfCursor *in, unsigned opcode)
{
    uint32_t reg = mt_dwarf_uleb(in);
    int32_t offset;
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
        set_column(work, reg, AT_CFA, factored(work, mt_dwarf_uleb(in)));
        break;
    case CFA_OFFSET_EXTENDED_SF:
        set_column(work, reg, AT_CFA, factored(work, (uint32_t)mt_dwarf_sleb(in)));
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_column(work, reg, AT_CFA, factored(work, -mt_dwarf_uleb(in)));
        break;
    case CFA_RESTORE_EXTENDED:
        restore_column(work, reg);
        break;
    case CFA_UNDEFINED:
        set_column(work, reg, UNDEFINED, 0);
        break;
    case CFA_SAME_VALUE:
        set_column(work, reg, IN_PLACE, 0);
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        if (read_frame_expression(work, in, false, &offset) && opcode == CFA_EXPRESSION)
            set_column(work, reg, AT_FRAME_POINTER, offset);
        else
            set_column(work, reg, ELSEWHERE, 0);
        break;
    case CFA_REGISTER:
        /* MIPS marks a first frame by saying that $31 is kept in $0. */
        set_column(work, reg,
                   !mt_dwarf_uleb(in) && work->arch->mode_mask && reg == 31 ? UNDEFINED : ELSEWHERE,
                   0);
        break;
    default:
        mt_dwarf_uleb(in);
        set_column(work, reg, ELSEWHERE, 0);
    }
}

static void describe_cfa(MtCfiWork *work, MtDwarfCursor *in, unsigned opcode)
{
    MtCfiRow *row = &work->row;
    if (opcode == CFA_DEF_CFA_EXPRESSION) {
        bool understood = read_frame_expression(work, in, true, &row->cfa_offset);
        row->cfa_how = understood ? CFA_LOADED : CFA_UNKNOWN;
        row->cfa_register = work->arch->dwarf_fp[0];
        return;
    }
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER) {
        row->cfa_register = mt_dwarf_uleb(in);
        row->cfa_how = CFA_SUM;
    }
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        row->cfa_offset = (int32_t)mt_dwarf_uleb(in);
    else if (opcode != CFA_DEF_CFA_REGISTER)
        row->cfa_offset = factored(work, (uint32_t)mt_dwarf_sleb(in));
}

static bool run_extended(MtCfiWork *work, MtDwarfCursor *in, unsigned opcode)
{
    switch (opcode) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* Return addresses are stripped, signed or not. */
        return true;
    case CFA_GNU_ARGS_SIZE:
        mt_dwarf_uleb(in);
        return true;
    case CFA_SET_LOC:
        work->location = mt_dwarf_pointer(in, work->pointer_encoding);
        return true;
    case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
        work->location += mt_dwarf_fixed(in, 1U << (opcode - CFA_ADVANCE_LOC1)) * work->code_factor;
        return true;
    case CFA_REMEMBER_STATE:
        if (work->remembered_count == MT_CFI_MAX_REMEMBERED)
            return false;
        work->remembered[work->remembered_count++] = work->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!work->remembered_count)
            return false;
        work->row = work->remembered[--work->remembered_count];
        return true;
    case CFA_DEF_CFA ... CFA_DEF_CFA_EXPRESSION:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_OFFSET_SF:
        describe_cfa(work, in, opcode);
        return true;
    case CFA_OFFSET_EXTENDED ... CFA_REGISTER:
    case CFA_EXPRESSION:
    case CFA_OFFSET_EXTENDED_SF:
    case CFA_VAL_OFFSET ... CFA_VAL_EXPRESSION:
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        describe_register(work, in, opcode);
        return true;
    default:
        return false;
    }
}

static bool run(MtCfiWork *work, MtDwarfCursor *in, MtAddress address)
{
    while (in->next != in->end && !in->failed && work->location <= address) {
        uint32_t opcode = mt_dwarf_fixed(in, 1);
        uint32_t operand = opcode & 0x3f;
        if (opcode >= CFA_RESTORE)
            restore_column(work, operand);
        else if (opcode >= CFA_OFFSET)
            set_column(work, operand, AT_CFA, factored(work, mt_dwarf_uleb(in)));
        else if (opcode >= CFA_ADVANCE_LOC)
            work->location += operand * work->code_factor;
        else if (!run_extended(work, in, opcode))
            return false;
    }
    return !in->failed;
}

static int32_t slot_offset(const MtArch *arch, const MtCfiColumn *column)
{
    return (int32_t)((uint32_t)column->offset + (uint32_t)mt_arch_slot_skew(arch));
}

static bool rule_from_row(const MtCfiWork *work, MtRule *out)
{
    const MtArch *arch = work->arch;
    const MtCfiRow *row = &work->row;
    const MtCfiColumn *ra = &row->columns[MT_CFI_RA];
    *out = (MtRule){ .kind = MT_RULE_ENTRY, .base = MT_BASE_SP, .source = MT_SOURCE_TABLE };
    if (ra->how == UNDEFINED)
        return true;

    if (row->cfa_register != arch->dwarf_sp) {
        int column = column_of(work, row->cfa_register);
        if (column < 0 || column == MT_CFI_RA)
            return false;
        out->base = (uint8_t)column;
    }
    if (row->cfa_how == CFA_LOADED && ra->how == AT_CFA)
        out->form = MT_FORM_REALIGNED;
    else if (row->cfa_how == CFA_SUM && ra->how == IN_PLACE && arch->has_link_register)
        out->form = MT_FORM_LINK_REGISTER;
    else if (row->cfa_how != CFA_SUM || ra->how != AT_CFA)
        return false;

    out->kind = out->form ? MT_RULE_SPECIAL : MT_RULE_PLAIN;
    out->cfa_offset = row->cfa_offset;
    out->ra_offset = ra->how == AT_CFA ? slot_offset(arch, ra) : 0;
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (row->columns[i].how == (out->form == MT_FORM_REALIGNED ? AT_FRAME_POINTER : AT_CFA)) {
            out->fp_saved |= 1 << i;
            out->fp_offset[i] = slot_offset(arch, &row->columns[i]);
        }
    }
    return true;
}

bool mt_cfi_find_rule(const MtArch *arch, MtCfiWork *work, MtAddress address, MtRule *out)
{
    work->arch = arch;
    work->remembered_count = 0;
    work->row = work->initial = (MtCfiRow){ .cfa_how = CFA_UNKNOWN };
    if (!run(work, &work->cie, address))
        return false;
    work->initial = work->row;
    return run(work, &work->fde, address) && rule_from_row(work, out);
}
