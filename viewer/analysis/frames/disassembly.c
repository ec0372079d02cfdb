#include "viewer/analysis/frames/disassembly.h"

#include "viewer/base/text.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>

typedef struct {
    const char *name;
    cs_arch arch;
    cs_mode mode;
} Machine;

static const Machine machines[] = {
    { "x86_64", CS_ARCH_X86, CS_MODE_64 },
    { "i686", CS_ARCH_X86, CS_MODE_32 },
    { "aarch64", CS_ARCH_ARM64, CS_MODE_ARM },
    { "armhf", CS_ARCH_ARM, CS_MODE_ARM },
    { "armel", CS_ARCH_ARM, CS_MODE_ARM },
    { "armeb", CS_ARCH_ARM, CS_MODE_BIG_ENDIAN },
    { "mips", CS_ARCH_MIPS, CS_MODE_MIPS32 | CS_MODE_BIG_ENDIAN },
    { "mipsel", CS_ARCH_MIPS, CS_MODE_MIPS32 },
    { "mipsn32", CS_ARCH_MIPS, CS_MODE_MIPS64 | CS_MODE_BIG_ENDIAN },
    { "mipsn32el", CS_ARCH_MIPS, CS_MODE_MIPS64 },
    { "mips64", CS_ARCH_MIPS, CS_MODE_MIPS64 | CS_MODE_BIG_ENDIAN },
    { "mips64el", CS_ARCH_MIPS, CS_MODE_MIPS64 },
};

static const Machine *find_machine(const char *arch)
{
    for (gsize i = 0; i < G_N_ELEMENTS(machines); i++) {
        if (g_str_equal(arch, machines[i].name))
            return &machines[i];
    }
    return NULL;
}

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
    const Machine *machine = find_machine(arch);
    if (!machine || (code->is_compact && machine->arch != CS_ARCH_ARM))
        return FALSE;
    cs_mode mode = machine->mode | (code->is_compact ? CS_MODE_THUMB : 0);
    if (g_str_equal(arch, "armeb") && is_be8(code->path))
        mode &= ~CS_MODE_BIG_ENDIAN;
    if (cs_open(machine->arch, mode, out) != CS_ERR_OK)
        return FALSE;
    cs_option(*out, CS_OPT_SKIPDATA, CS_OPT_ON);
    if (machine->arch == CS_ARCH_X86) /* As objdump and perf write it. */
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
    cs_arch family = find_machine(arch)->arch;
    guint64 inside =
        (family == CS_ARCH_X86 ? address : address & ~G_GUINT64_CONSTANT(1)) - is_return_address;
    guint index = 0;
    while (index + 1 < instructions->len && all[index + 1].address <= inside)
        index++;
    gboolean is_delay_slot =
        is_return_address && family == CS_ARCH_MIPS && index && all[index - 1].is_call;
    return index - is_delay_slot;
}
