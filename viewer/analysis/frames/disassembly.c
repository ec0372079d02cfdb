#include "viewer/analysis/frames/disassembly.h"

#include "viewer/base/text.h"
#include "viewer/symbols/architectures.h"

#include <elf.h>
#include <stdio.h>

/* Since ARMv6, a big-endian program has little-endian code. */
static gboolean is_be8(const char *path)
{
    Elf32_Ehdr header;
    FILE *file = fopen(path, "re");
    gboolean is_read = file && fread(&header, sizeof header, 1, file) == 1;
    if (file)
        fclose(file);
    return is_read && (GUINT32_FROM_BE(header.e_flags) & EF_ARM_BE8);
}

static gboolean open_capstone(const MvCode *code, const char *arch, csh *out)
{
    const MvArch *machine = mv_arch_find(arch);
    if (!machine || (code->is_compact && machine->capstone_arch != CS_ARCH_ARM))
        return FALSE;
    cs_mode mode = machine->capstone_mode | (code->is_compact ? CS_MODE_THUMB : 0);
    if (machine->elf_machine == EM_ARM && machine->elf_byte_order == ELFDATA2MSB &&
        is_be8(code->path))
        mode &= ~CS_MODE_BIG_ENDIAN;
    if (cs_open(machine->capstone_arch, mode, out) != CS_ERR_OK)
        return FALSE;
    cs_option(*out, CS_OPT_SKIPDATA, CS_OPT_ON);
    if (machine->capstone_arch == CS_ARCH_X86) /* As objdump and perf write it. */
        cs_option(*out, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return TRUE;
}

static MvInstruction describe(const cs_insn *decoded)
{
    static const char *const calls[] = { "call", "callq", "calll", "bl",  "blx",    "blr",
                                         "jal",  "jalx",  "jalr",  "bal", "bgezal", NULL };
    g_autofree char *text = g_strdup_printf("%-7s %s", decoded->mnemonic, decoded->op_str);
    MvInstruction out = { decoded->address, mv_make_printable(g_strchomp(text)),
                          .is_call = g_strv_contains(calls, decoded->mnemonic) };
    const char *operand = decoded->op_str + (*decoded->op_str == '#');
    if (out.is_call && g_str_has_prefix(operand, "0x"))
        g_ascii_string_to_unsigned(operand + 2, 16, 0, G_MAXUINT64, &out.target, NULL);
    return out;
}

static void clear_instruction(gpointer data)
{
    g_free(((MvInstruction *)data)->text);
}

GArray *mv_disassemble(const MvCode *code, const char *arch)
{
    csh capstone;
    if (!open_capstone(code, arch, &capstone))
        return NULL;
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(MvInstruction));
    g_array_set_clear_func(instructions, clear_instruction);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(code->bytes, &size);
    cs_insn *decoded = cs_malloc(capstone);
    for (uint64_t address = code->start;
         size && cs_disasm_iter(capstone, &bytes, &size, &address, decoded);) {
        MvInstruction instruction = describe(decoded);
        g_array_append_val(instructions, instruction);
    }
    cs_free(decoded, 1);
    cs_close(&capstone);
    if (!instructions->len)
        g_clear_pointer(&instructions, g_array_unref);
    return instructions;
}

guint mv_find_instruction(const GArray *instructions, const char *arch, guint64 address,
                          gboolean is_return_address)
{
    const MvInstruction *all = (const MvInstruction *)instructions->data;
    MvArchTraits traits = mv_arch_find(arch)->traits;
    guint64 inside = (traits & MV_ARCH_HAS_MODE_BIT ? address & ~G_GUINT64_CONSTANT(1) : address) -
                     is_return_address;
    guint index = 0;
    while (index + 1 < instructions->len && all[index + 1].address <= inside)
        index++;
    gboolean is_delay_slot =
        is_return_address && (traits & MV_ARCH_HAS_DELAY_SLOT) && index && all[index - 1].is_call;
    return index - is_delay_slot;
}
