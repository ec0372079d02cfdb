/* Rules for code and tables written out here: what today's compilers don't emit, and bad input. */
#include "common/elf/headers.h"
#include "tests/unit/tap.h"
#include "tests/unwind/abis.h"
#include "tests/unwind/fake-program.h"

enum { MAX_UNITS = 24, STACK_WORDS = 64 };

typedef struct {
    const char *name;
    const MtArch *arch;
    uint32_t unit_bytes; /* Where it is 2, the code is Thumb, MIPS16 or microMIPS. */
    uint32_t code[MAX_UNITS];
    uint32_t site; /* An index into `code`. */
    uint32_t kind, base;
    int32_t cfa_offset, ra_offset;
    bool is_entry_point, interrupted;
} CodeCase;

static const CodeCase code_cases[] = {
    /* mov ip,sp; push {fp,ip,lr,pc}; sub fp,ip,#4; bl; ldmdb fp,{fp,sp,pc} */
    { "arm/apcs-frame",
      &mt_arch_arm,
      4,
      { 0xe1a0c00d, 0xe92dd800, 0xe24cb004, 0xeb000100, 0xe91ba800 },
      4,
      MT_RULE_PLAIN,
      MT_BASE_FP0,
      4,
      -8,
      false,
      false },
    /* push {r4,lr}; mov lr,pc; bx r3; pop {r4,lr}; bx lr */
    { "arm/v4-call",
      &mt_arch_arm,
      4,
      { 0xe92d4010, 0xe1a0e00f, 0xe12fff13, 0xe8bd4010, 0xe12fff1e },
      3,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      8,
      -4,
      false,
      false },
    /* push {r0,r1,r4,lr}; bl; ldr r3,[sp,#4]; add sp,#8; pop {r4,lr}; bx r3 */
    { "arm/tail-call-from-local",
      &mt_arch_arm,
      4,
      { 0xe92d4013, 0xeb000100, 0xe59d3004, 0xe28dd008, 0xe8bd4010, 0xe12fff13 },
      2,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      16,
      -4,
      false,
      false },
    /* push {r2,r3}; push {r4,lr}; blx r2; pop {r4}; pop {r3}; add sp,#8; bx r3 */
    { "thumb/v4t-varargs",
      &mt_arch_arm,
      2,
      { 0xb40c, 0xb510, 0x4790, 0xbc10, 0xbc08, 0xb002, 0x4718 },
      3,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      16,
      -12,
      false,
      false },
    /* add ip,pc,#0; add ip,ip,#0; ldr pc,[ip,#8]! */
    { "arm/interrupted-in-plt",
      &mt_arch_arm,
      4,
      { 0xe28fc600, 0xe28cca00, 0xe5bcf008 },
      1,
      MT_RULE_SPECIAL,
      MT_BASE_SP,
      0,
      0,
      false,
      true },
    /* addiu sp,-32; sw ra,28(sp); jalr t9; nop; lw ra,28(sp); beql a0,zero,+2; addiu sp,32; b .; jr
       ra */
    { "mips/branch-likely",
      &mt_arch_mips_o32_be,
      4,
      { 0x27bdffe0, 0xafbf001c, 0x0320f809, 0, 0x8fbf001c, 0x50800003, 0x27bd0020, 0x1000ffff, 0,
        0x03e00008 },
      4,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      32,
      -4,
      false,
      false },
    /* addiu sp,-32; sd ra,24(sp); jalr t9; nop; ld ra,24(sp); jr ra; addiu sp,32 */
    { "mips/n32-big-endian-slot",
      &mt_arch_mips_n32_be,
      4,
      { 0x27bdffe0, 0xffbf0018, 0x0320f809, 0, 0xdfbf0018, 0x03e00008, 0x27bd0020 },
      4,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      32,
      -4,
      false,
      false },
    /* addiu sp,-32; sw ra,28(sp); jalrc v0; lw a3,28(sp); addiu sp,32; jrc a3 */
    { "mips16/without-save",
      &mt_arch_mips_o32_le,
      2,
      { 0x63fc, 0x6207, 0xeac0, 0x9707, 0x6304, 0xef80 },
      3,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      32,
      -4,
      false,
      false },
    /* addiusp -32; swm16 s0,ra,24(sp); jalrs16 t9; nop; lwm16 s0,ra,24(sp); jraddiusp 32 */
    { "micromips/short-forms",
      &mt_arch_mips_o32_le,
      2,
      { 0x4ff1, 0x4546, 0x45f9, 0x0c00, 0x4506, 0x4708 },
      4,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      32,
      -4,
      false,
      false },
    /* li v0,4120; syscall; lw t9,0(sp); lw a0,4(sp); jalrs16 t9; nop */
    { "micromips/thread-start",
      &mt_arch_mips_o32_be,
      2,
      { 0x3040, 0x1018, 0x0000, 0x8b7c, 0x4b20, 0x4881, 0x45f9, 0x0c00 },
      8,
      MT_RULE_ENTRY,
      MT_BASE_SP,
      0,
      0,
      false,
      false },
    /* li v0,4193; syscall. Before Linux 4.4 it is in a bare page, which has no ELF flags. */
    { "mips/trampoline-of-a-micromips-kernel",
      &mt_arch_mips_o32_le,
      2,
      { 0x3040, 0x1061, 0x0000, 0x8b7c },
      0,
      MT_RULE_SIGNAL,
      MT_BASE_SP,
      176,
      0,
      false,
      false },
    { "micromips/interrupted-in-trampoline",
      &mt_arch_mips_o32_be,
      2,
      { 0x3040, 0x1017, 0x0000, 0x8b7c },
      2,
      MT_RULE_SIGNAL,
      MT_BASE_SP,
      24,
      0,
      false,
      true },
    /* mov r7,#119; svc 0x900077, as in the kernel's page */
    { "arm/sigpage",
      &mt_arch_arm,
      4,
      { 0xe3a07077, 0xef900077 },
      0,
      MT_RULE_SIGNAL,
      MT_BASE_SP,
      32,
      0,
      false,
      false },
    { "thumb/interrupted-in-sigpage",
      &mt_arch_arm,
      2,
      { 0x27ad, 0xdf00 },
      1,
      MT_RULE_SIGNAL,
      MT_BASE_SP,
      160,
      0,
      false,
      true },
    /* mov r7,#120; svc; bxne lr; ldr r0,[sp,#4]; ldr ip,[sp],#8; blx ip; b _exit */
    { "arm/older-clone",
      &mt_arch_arm,
      4,
      { 0xe3a07078, 0xef000000, 0x112fff1e, 0xe59d0004, 0xe49dc008, 0xe12fff3c, 0xea000100 },
      6,
      MT_RULE_ENTRY,
      MT_BASE_SP,
      0,
      0,
      false,
      false },
    /* mov lr,#0; bl; udf */
    { "arm/start",
      &mt_arch_arm,
      4,
      { 0xe3a0e000, 0xeb000100, 0xe7f000f0 },
      2,
      MT_RULE_ENTRY,
      MT_BASE_SP,
      0,
      0,
      true,
      false },
    /* push {r4,lr}; bl; pop {r4,pc} */
    { "arm/library-entry-is-a-function",
      &mt_arch_arm,
      4,
      { 0xe92d4010, 0xeb000100, 0xe8bd8010 },
      2,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      8,
      -4,
      true,
      false },
    /* push %rbx; call *%rax; pop %rbx; ret */
    { "x86/library-entry-is-a-function",
      &mt_arch_x86_64,
      1,
      { 0x53, 0xff, 0xd0, 0x5b, 0xc3 },
      3,
      MT_RULE_PLAIN,
      MT_BASE_SP,
      16,
      -8,
      true,
      false },
};

static void test_code(const CodeCase *test)
{
    uint8_t bytes[MAX_UNITS * 4];
    unsigned unit = test->unit_bytes;
    for (unsigned i = 0; i < MAX_UNITS * unit; i++)
        bytes[i] =
            test->code[i / unit] >> 8 * (test->arch->big_endian ? unit - 1 - i % unit : i % unit);
    MtModule module = fake_module(bytes, MAX_UNITS * unit);
    module.entry = test->is_entry_point ? FAKE_CODE : 0;
    module.elf_flags = strstr(test->name, "micromips/") ? test->arch->other_isa_flag : 0;
    MtUnwinder unwinder = fake_unwinder(test->arch, &module, NULL, 0);
    MtRegisters frame = fake_frame(FAKE_CODE + test->site * unit + (unit == 2), test->interrupted);

    MtRule rule;
    mt_unwind_find_rule(&unwinder, &frame, &rule);
    CHECK(rule.kind == test->kind && rule.base == test->base);
    CHECK(rule.cfa_offset == test->cfa_offset && rule.ra_offset == test->ra_offset);
}

/* push {r4,lr}; bl; pop {r4,pc}, and an index entry for it. */
static void find_with_index(uint32_t instructions, const uint32_t *stack, MtRule *out)
{
    uint32_t words[] = { 0xe92d4010, 0xeb000100, 0xe8bd8010, 0x7ffffff4, instructions };
    uint8_t bytes[sizeof words];
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = words[i / 4] >> 8 * (i % 4);
    MtModule module = fake_module(bytes, sizeof bytes);
    module.exidx = FAKE_CODE + 12;
    module.exidx_bytes = 8;
    MtUnwinder unwinder = fake_unwinder(&mt_arch_arm, &module, stack, STACK_WORDS * 4);
    MtRegisters frame = fake_frame(FAKE_CODE + 8, false);
    mt_unwind_find_rule(&unwinder, &frame, out);
}

static void test_order_of_trust(void)
{
    enum { TRUTH = 0x80a8b0b0, LIE = 0x8003a8b0, CANNOT_UNWIND = 1 };
    uint32_t stack[STACK_WORDS] = { 0 }, empty[STACK_WORDS] = { 0 };
    memcpy(&stack[1], "\x08\x00\x01\x00", 4); /* The address after the call. */
    MtRule rule;
    find_with_index(TRUTH, stack, &rule);
    CHECK(rule.source == MT_SOURCE_TABLE && rule.cfa_offset == 8);
    find_with_index(CANNOT_UNWIND, stack, &rule);
    CHECK(rule.source == MT_SOURCE_CODE && rule.cfa_offset == 8);
    find_with_index(LIE, stack, &rule);
    CHECK(rule.source == MT_SOURCE_CODE && rule.cfa_offset == 8);
    find_with_index(LIE, empty, &rule);
    CHECK(rule.source == MT_SOURCE_TABLE && rule.cfa_offset == 24);
}

static void test_step_stays_in_bounds(void)
{
    uint32_t words[4] = { 0 };
    MtSpan stack = { FAKE_STACK, sizeof words, (const uint8_t *)words };
    MtRegisters frame = fake_frame(FAKE_CODE, false), caller;
    MtRule rule = { .kind = MT_RULE_PLAIN, .base = MT_BASE_SP, .cfa_offset = 16, .ra_offset = -4 };
    CHECK(mt_unwind_step(&mt_arch_arm, &stack, &rule, &frame, &caller));
    CHECK(caller.sp == FAKE_STACK + 16 && caller.fp[1] == frame.fp[1]);
    rule.cfa_offset = 20;
    CHECK(!mt_unwind_step(&mt_arch_arm, &stack, &rule, &frame, &caller));
    rule.cfa_offset = rule.ra_offset = 0; /* A frame that is its own caller. */
    CHECK(!mt_unwind_step(&mt_arch_arm, &stack, &rule, &frame, &caller));
    rule.kind = MT_RULE_SIGNAL;
    CHECK(!mt_unwind_step(&mt_arch_arm, &stack, &rule, &frame, &caller));
}

static void test_guess_uses_only_its_sources(void)
{
    /* Two calls; then a stale return address, and the frame record at fp. */
    static const uint8_t code[] = { 0xff, 0xd0, 0xff, 0xd0, 0x90 };
    static const uint8_t stack[32] = { [4] = 2, 0, 1, [16] = 0x40, [20] = 4, 0, 1 };
    MtModule module = fake_module(code, sizeof code);
    MtUnwinder unwinder = fake_unwinder(&mt_arch_i386, &module, stack, sizeof stack);
    MtRegisters frame = fake_frame(FAKE_CODE + 2, false), caller;
    CHECK(mt_unwind_guess(&unwinder, &frame, &caller) == MT_SOURCE_FRAME_POINTER);
    CHECK(caller.pc == FAKE_CODE + 4 && caller.sp == FAKE_STACK + 24 && caller.fp[0] == 0x40);
    unwinder.sources = MT_SOURCE_SCAN;
    CHECK(mt_unwind_guess(&unwinder, &frame, &caller) == MT_SOURCE_SCAN);
    CHECK(caller.pc == FAKE_CODE + 2 && caller.sp == FAKE_STACK + 8);
    unwinder.sources = MT_SOURCE_TABLE | MT_SOURCE_CODE;
    CHECK(mt_unwind_guess(&unwinder, &frame, &caller) == 0);
}

static void test_noise(const MtArch *arch)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 300; round++) {
        uint8_t bytes[512];
        for (unsigned i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)tap_random(&seed);
        MtModule module = fake_module(bytes, sizeof bytes);
        MtUnwinder unwinder = fake_unwinder(arch, &module, bytes, sizeof bytes);
        MtRegisters frame = fake_frame(FAKE_CODE + tap_random(&seed) % 520, round & 1);
        CHECK(fake_unwind_is_sound(&unwinder, &frame));
    }
}

static void put_number(uint8_t *at, unsigned size, bool big_endian, uint64_t value)
{
    for (unsigned i = 0; i < size; i++, value >>= 8)
        at[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* A file with a note segment and then a loadable one, at the offsets that the ELF standard gives.
 */
static void test_program_headers(bool is_64, bool big_endian)
{
    unsigned word = is_64 ? 8 : 4, entry_bytes = is_64 ? 56 : 32, size = 64 + 2 * entry_bytes;
    uint64_t address = is_64 ? 0x120000000 : 0x80400000;
    uint8_t bytes[64 + 2 * 56] = { 0x7f, 'E', 'L', 'F', 1 + is_64, 1 + big_endian };
    uint8_t *load = &bytes[64 + entry_bytes], *entry_size = &bytes[is_64 ? 54 : 42];
    put_number(&bytes[18], 2, big_endian, EM_MIPS);
    put_number(&bytes[24], word, big_endian, address + 16);
    put_number(&bytes[24 + word], word, big_endian, 64);
    put_number(entry_size, 2, big_endian, entry_bytes);
    put_number(entry_size + 2, 2, big_endian, 2);
    put_number(&bytes[64], 4, big_endian, PT_NOTE);
    put_number(load, 4, big_endian, PT_LOAD);
    put_number(&load[is_64 ? 4 : 24], 4, big_endian, PF_R | PF_X);
    put_number(&load[is_64 ? 16 : 8], word, big_endian, address);
    put_number(&load[is_64 ? 32 : 16], word, big_endian, 0x1234);

    MtElfFile file;
    Elf64_Phdr segment;
    unsigned next = 0;
    CHECK(mt_elf_parse(mt_cursor(bytes, size), &file) && file.table.entries);
    CHECK(file.machine == EM_MIPS && file.entry == address + 16);
    CHECK(mt_elf_next_segment(&file.table, PT_LOAD, &next, &segment));
    CHECK(segment.p_vaddr == address && segment.p_filesz == 0x1234);
    CHECK(segment.p_flags == (PF_R | PF_X));
    CHECK(!mt_elf_next_segment(&file.table, PT_LOAD, &next, &segment));

    CHECK(mt_elf_parse(mt_cursor(bytes, size - 1), &file) && !file.table.entries);
    CHECK(!mt_elf_parse(mt_cursor(bytes, 63), &file));
    put_number(entry_size, 2, big_endian, entry_bytes + 4);
    CHECK(!mt_elf_parse(mt_cursor(bytes, size), &file));
}

int main(void)
{
    for (unsigned i = 0; i < sizeof code_cases / sizeof *code_cases; i++)
        RUN(code_cases[i].name, test_code(&code_cases[i]));
    RUN("order-of-trust", test_order_of_trust());
    RUN("step-stays-in-bounds", test_step_stays_in_bounds());
    RUN("guess-uses-only-its-sources", test_guess_uses_only_its_sources());
    RUN("elf/32-little-endian", test_program_headers(false, false));
    RUN("elf/32-big-endian", test_program_headers(false, true));
    RUN("elf/64-little-endian", test_program_headers(true, false));
    RUN("elf/64-big-endian", test_program_headers(true, true));
    for (unsigned i = 0; i < ABI_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "noise/%s", abis[i].name);
        RUN(name, test_noise(abis[i].arch));
    }
    return tap_finish();
}
