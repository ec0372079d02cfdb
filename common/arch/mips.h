/* MIPS: o32, n32 and n64, in both byte orders. arch.h says what each macro means. */
#pragma once

/* clang-format off */
#if defined(__LP64__) && defined(__MIPSEL__)
#define MT_ARCH_NAME "mips64el"
#define MT_ARCH_UNWINDER mt_arch_mips_n64_le
#elif defined(__LP64__)
#define MT_ARCH_NAME "mips64"
#define MT_ARCH_UNWINDER mt_arch_mips_n64_be
#elif defined(__mips64) && defined(__MIPSEL__)
#define MT_ARCH_NAME "mipsn32el"
#define MT_ARCH_UNWINDER mt_arch_mips_n32_le
#elif defined(__mips64)
#define MT_ARCH_NAME "mipsn32"
#define MT_ARCH_UNWINDER mt_arch_mips_n32_be
#elif defined(__MIPSEL__)
#define MT_ARCH_NAME "mipsel"
#define MT_ARCH_UNWINDER mt_arch_mips_o32_le
#else
#define MT_ARCH_NAME "mips"
#define MT_ARCH_UNWINDER mt_arch_mips_o32_be
#endif

/* On n32 it is wider than a long. */
#ifdef __mips64
#define MT_ARCH_SYSCALL_WORD long long
#endif

#ifdef __MIPSEL__
#define MT_MIPS_AUDIT_ORDER 0x40000000
#else
#define MT_MIPS_AUDIT_ORDER 0
#endif

#if defined(__LP64__)
#define MT_ARCH_SYSCALL_BASE 5000
#define MT_ARCH_SYS_EXECVEAT 5316
#define MT_ARCH_SYS_MEMFD_CREATE 5314
#define MT_ARCH_AUDIT_NUMBER (0x80000008 | MT_MIPS_AUDIT_ORDER)
#define MT_ARCH_RELOCATIONS 3, 3, 51, 127, 48
#elif defined(__mips64)
#define MT_ARCH_SYSCALL_BASE 6000
#define MT_ARCH_SYS_EXECVEAT 6320
#define MT_ARCH_SYS_MEMFD_CREATE 6318
#define MT_ARCH_AUDIT_NUMBER (0xa0000008 | MT_MIPS_AUDIT_ORDER)
#define MT_ARCH_RELOCATIONS 3, 3, 51, 127, 47
#else
#define MT_ARCH_SYSCALL_BASE 4000
#define MT_ARCH_SYS_EXECVEAT 4356
#define MT_ARCH_SYS_MEMFD_CREATE 4354
#define MT_ARCH_AUDIT_NUMBER (8 | MT_MIPS_AUDIT_ORDER)
#define MT_ARCH_RELOCATIONS 3, 3, 51, 127, 47
#endif

#define MT_ARCH_HANDLER_WORD 1
#define MT_ARCH_THREAD_POINTER_BIAS 0x7000
#define MT_ARCH_SO_SNDTIMEO 0x1005
#define MT_ARCH_RTLD_DEEPBIND 0x10

#define MT_ARCH_ELF_ABIS                                               \
    { "mips64", EM_MIPS, .is_64 = true, .big_endian = true },          \
    { "mips64el", EM_MIPS, .is_64 = true },                            \
    { "mipsn32", EM_MIPS, .big_endian = true, .flags = EF_MIPS_ABI2 }, \
    { "mipsn32el", EM_MIPS, .flags = EF_MIPS_ABI2 },                   \
    { "mips", EM_MIPS, .big_endian = true },                           \
    { "mipsel", EM_MIPS, .big_endian = false }

#define MT_ARCH_PTRACE_LAYOUTS \
    { 304, 8, 29, 34, 0x40ff0000 }, { 180, 4, 35, 40, 0x40ff0000ULL << 6 }, \
    { 360, 8, 29, 34, 0x40ff0000 }
#define MT_ARCH_VECTOR_SETS 2 /* PRFPREG */
#define MT_ARCH_PERF_NUMBERINGS { { 0, 29, 30, 17, 31 }, { 0, 29, 30, 17, 31 } }

#ifdef MT_ASSEMBLES_KERNEL_CALL
        .set    nomips16
        .ent    mt_kernel_call
mt_kernel_call:
        .cfi_startproc
#ifdef __mips64
        move    $2, $10
#else
        lw      $2, 24($29)
#endif
        syscall
        beqz    $7, 1f
        negu    $2, $2
1:      jr      $31
        .cfi_endproc
        .end    mt_kernel_call
#elif defined(__ASSEMBLER__)
#ifdef __LP64__
#define STORE sd
#else
#define STORE sw
#endif
        .set    nomips16
        .ent    mt_registers_capture
mt_registers_capture:
        .cfi_startproc
        STORE   $31, 0($4)
        STORE   $29, __SIZEOF_POINTER__($4)
        STORE   $30, 2 * __SIZEOF_POINTER__($4)
        STORE   $17, 3 * __SIZEOF_POINTER__($4)
        jr      $31
        .cfi_endproc
        .end    mt_registers_capture
#endif
          /* clang-format on */
