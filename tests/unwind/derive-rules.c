/* Prints the rules for the addresses on stdin, for the oracle to judge. It is told only what
 * the headers say, so it cannot profit from symbols or debug sections.
 *
 * Usage: derive-rules ABI code|interrupted|table FILE EH_FRAME_HDR EXIDX EXIDX_BYTES
 *                     [OFFSET ADDRESS SIZE]... */
#include "common/unwind/eh-frame.h"
#include "common/unwind/work.h"
#include "tests/unwind/abis.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_SEGMENT_ARGUMENT = 7 };

static MtWork work;

static MtAddress number(const char *text)
{
    return strtoul(text, NULL, 0);
}

static bool load_module(int argc, char **argv, MtModule *out)
{
    int fd = open(argv[3], O_RDONLY);
    const uint8_t *file = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
    *out = (MtModule){ .eh_frame_hdr = number(argv[4]),
                       .exidx = number(argv[5]),
                       .exidx_bytes = number(argv[6]) };
    for (int i = FIRST_SEGMENT_ARGUMENT; i + 2 < argc && out->segment_count < MT_MAX_SEGMENTS;
         i += 3)
        out->segments[out->segment_count++].memory =
            (MtSpan){ number(argv[i + 1]), number(argv[i + 2]), file + number(argv[i]) };
    if (file == MAP_FAILED)
        return false;
    if (file[EI_CLASS] == ELFCLASS32) {
        const MtView header = { .span = { 0, sizeof(Elf32_Ehdr), file },
                                .big_endian = file[EI_DATA] == ELFDATA2MSB };
        out->elf_flags = mt_view_u32(&header, offsetof(Elf32_Ehdr, e_flags));
    }
    return true;
}

static void print_rule(const MtRule *rule)
{
    static const char *const bases[] = { "fp0", "fp1", "sp" };
    if (rule->kind == MT_RULE_ENTRY || rule->form == MT_FORM_REALIGNED) {
        printf("%s;", rule->form ? "realigned" : "entry");
        return;
    }
    printf("%s%+d", bases[rule->base], rule->cfa_offset);
    if (rule->form != MT_FORM_LINK_REGISTER)
        printf(" ra%+d", rule->ra_offset);
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (rule->fp_saved >> i & 1)
            printf(" fp%u%+d", i, rule->fp_offset[i]);
    }
    putchar(';');
}

static void print_table_rule(const MtArch *arch, const MtModule *module, const MtRegisters *frame)
{
    if (mt_eh_frame_find_rule(arch, module, frame, &work.cfi, &work.candidate) ||
        (arch->rule_from_index && arch->rule_from_index(arch, module, frame->pc, &work.candidate)))
        print_rule(&work.candidate);
}

static void print_code_rules(const MtArch *arch, const MtModule *module, const MtRegisters *frame)
{
    if (!mt_view_find(arch, module, frame->pc - !frame->interrupted * 2, &work.code))
        return;
    arch->analyse(arch, &work.code, frame, &work.analyser, &work.rules);
    for (unsigned i = 0; i < work.rules.count; i++)
        print_rule(&work.rules.rules[i]);
}

int main(int argc, char **argv)
{
    MtModule module;
    const MtArch *arch = argc > FIRST_SEGMENT_ARGUMENT ? abi_named(argv[1]) : NULL;
    if (!arch || !load_module(argc, argv, &module)) {
        fputs("derive-rules: bad arguments, or the file cannot be read\n", stderr);
        return 2;
    }
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        MtRegisters frame = { .pc = number(line), .interrupted = !strcmp(argv[2], "interrupted") };
        if (!strcmp(argv[2], "table"))
            print_table_rule(arch, &module, &frame);
        else
            print_code_rules(arch, &module, &frame);
        putchar('\n');
    }
    return 0;
}
