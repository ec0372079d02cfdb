#include "common/unwind/exidx.h"

enum { ENTRY_BYTES = 8, CANNOT_UNWIND = 1, OP_FINISH = 0xb0 };
enum { R7 = 7, R11 = 11, SP = 13, LR = 14, PC = 15 };

/* The unwinding instructions are bytes, packed into words from the top down. */
typedef struct {
    MtView view;
    MtAddress words;
    unsigned next, end;
} Program;

/* What the instructions have done so far. Offsets count from the rule's base. */
typedef struct {
    uint32_t vsp;
    uint32_t ra, fp[MT_FRAME_REGISTERS];
    uint32_t popped; /* A bit for each core register. */
    uint8_t base;
} Frame;

static MtAddress read_prel31(const MtView *view, MtAddress address)
{
    return (uint32_t)mt_address_add(address, mt_sign_extend(mt_view_u32(view, address), 31));
}

/* Returns the address of the entry that covers `address`, or 0. */
static MtAddress search_index(const MtView *view, const MtModule *module, MtAddress address)
{
    MtAddress found = 0;
    for (size_t low = 0, high = module->exidx_bytes / ENTRY_BYTES; low < high;) {
        size_t middle = low + (high - low) / 2;
        MtAddress entry = module->exidx + middle * ENTRY_BYTES;
        if ((read_prel31(view, entry) & ~(MtAddress)1) <= address) {
            found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static bool open_program(const MtArch *arch, const MtModule *module, MtAddress entry, Program *out)
{
    out->words = entry + 4;
    uint32_t word = mt_view_u32(&out->view, out->words);
    if (word == CANNOT_UNWIND)
        return false;
    if (!(word >> 31)) {
        out->words = read_prel31(&out->view, out->words);
        if (!mt_view_find(arch, module, out->words, &out->view))
            return false;
        word = mt_view_u32(&out->view, out->words);
    }

    unsigned more_words = 0;
    out->next = 1;
    if (!(word >> 31)) {
        /* A personality routine. Those of GCC and clang keep the instructions right after it. */
        out->words += 4;
        more_words = mt_view_u32(&out->view, out->words) >> 24;
    } else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
        out->next = 2;
        more_words = mt_bits(word, 23, 16);
    } else if (word >> 24 != 0x80) {
        return false;
    }
    out->end = 4 + 4 * more_words;
    return mt_span_at(&out->view.span, out->words, out->end) != NULL;
}

static uint32_t next_byte(Program *program)
{
    if (program->next == program->end)
        return OP_FINISH;
    unsigned index = program->next++;
    uint32_t word = mt_view_u32(&program->view, program->words + (index & ~3U));
    return word >> (24 - 8 * (index & 3)) & 0xff;
}

static bool pop(Frame *frame, uint32_t registers)
{
    frame->popped |= registers;
    for (unsigned reg = 0; reg <= PC; reg++) {
        if (!(registers >> reg & 1))
            continue;
        if (reg == R11 || reg == R7)
            frame->fp[reg == R7] = frame->vsp;
        else if (reg == PC || (reg == LR && !(frame->popped >> PC & 1)))
            frame->ra = frame->vsp;
        frame->vsp += 4;
    }
    return registers && !(registers >> SP & 1);
}

static bool add_long_offset(Program *program, Frame *frame)
{
    frame->vsp += 0x204;
    for (unsigned shift = 2; shift < 32; shift += 7) {
        uint32_t byte = next_byte(program);
        frame->vsp += (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool run_instruction(Program *program, uint32_t op, Frame *frame)
{
    switch (op) {
    case 0x00 ... 0x3f:
        frame->vsp += 4 * op + 4;
        return true;
    case 0x40 ... 0x7f:
        frame->vsp -= 4 * (op & 0x3f) + 4;
        return true;
    case 0x80 ... 0x8f:
        return pop(frame, (op & 0xf) << 12 | next_byte(program) << 4);
    case 0x90 + R7:
    case 0x90 + R11:
        frame->base = op == 0x90 + R7 ? MT_BASE_FP1 : MT_BASE_FP0;
        frame->vsp = 0;
        return !frame->popped;
    case 0xa0 ... 0xaf:
        return pop(frame, ((2U << (op & 7)) - 1) << 4 | (op & 8 ? 1U << LR : 0));
    case 0xb1:
        op = next_byte(program);
        return op < 0x10 && pop(frame, op);
    case 0xb2:
        return add_long_offset(program, frame);
    case 0xb3: /* Floating-point registers, here and below. FSTMFDX adds a word. */
    case 0xc8:
    case 0xc9:
        frame->vsp += 8 * (next_byte(program) & 0xf) + (op == 0xb3 ? 12 : 8);
        return true;
    case 0xb8 ... 0xbf:
    case 0xd0 ... 0xd7:
        frame->vsp += 8 * (op & 7) + (op < 0xd0 ? 12 : 8);
        return true;
    default:
        return false;
    }
}

bool mt_exidx_find_rule(const MtArch *arch, const MtModule *module, MtAddress pc, MtRule *out)
{
    Program program;
    if (!module->exidx || !mt_view_find(arch, module, module->exidx, &program.view) ||
        !mt_span_at(&program.view.span, module->exidx, module->exidx_bytes))
        return false;
    MtAddress entry = search_index(&program.view, module, mt_arch_without_mode(arch, pc) - 1);
    if (!entry || !open_program(arch, module, entry, &program))
        return false;

    Frame frame = { .base = MT_BASE_SP };
    for (uint32_t op; (op = next_byte(&program)) != OP_FINISH;) {
        if (!run_instruction(&program, op, &frame))
            return false;
    }
    *out = (MtRule){
        .kind = MT_RULE_PLAIN,
        .source = MT_SOURCE_TABLE,
        .base = frame.base,
        .cfa_offset = (int32_t)frame.vsp,
        .ra_offset = (int32_t)(frame.ra - frame.vsp),
    };
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (frame.popped >> arch->dwarf_fp[i] & 1) {
            out->fp_saved |= 1 << i;
            out->fp_offset[i] = (int32_t)(frame.fp[i] - frame.vsp);
        }
    }
    return frame.popped >> LR != 0;
}
