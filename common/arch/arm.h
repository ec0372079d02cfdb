/* ARM and AArch64. arch.h says what each macro means. */
#pragma once

/* clang-format off */
#if defined(__ARMEB__) || defined(__AARCH64EB__)
#error "memtrace does not support big-endian ARM: the unwinder reads only little-endian programs"
#elif defined(__aarch64__) && !defined(__LP64__)
#error "memtrace does not support the ILP32 ABI of AArch64"
#elif defined(__aarch64__)
#define MT_ARCH_NAME "aarch64"
#define MT_ARCH_UNWINDER mt_arch_aarch64
#define MT_ARCH_SYS_EXECVEAT 281
#define MT_ARCH_SYS_MEMFD_CREATE 279
#define MT_ARCH_AUDIT_NUMBER 0xc00000b7
#define MT_ARCH_RELOCATIONS 1027, 257, 1025, 1026, 1030
/* libunwind's fast walk gives the address of the call's last byte. */
#define MT_ARCH_LIBUNWIND_PC(address) ((address) + ((address) % 4 == 3))
#else
#ifdef __ARM_PCS_VFP
#define MT_ARCH_NAME "armhf"
#else
#define MT_ARCH_NAME "armel"
#endif
#define MT_ARCH_UNWINDER mt_arch_arm
#define MT_ARCH_SYS_EXECVEAT 387
#define MT_ARCH_SYS_MEMFD_CREATE 385
#define MT_ARCH_AUDIT_NUMBER 0x40000028
#define MT_ARCH_RELOCATIONS 23, 2, 21, 22, 19
#define MT_ARCH_HAS_EXIDX 1
#endif

/* The numbers are those of constants that an old elf.h lacks. */
#define MT_ARCH_ELF_ABIS                                            \
    { "aarch64", 183 /* EM_AARCH64 */, .is_64 = true },             \
    { "armhf", EM_ARM, .flags = 0x400 /* EF_ARM_ABI_FLOAT_HARD */ }, \
    { "armel", EM_ARM, .flags = 0 }

#define MT_ARCH_PTRACE_LAYOUTS { 72, 4, 13, 15, 0xff0 }, { 272, 8, 31, 32, 0x3ff80000 }
#define MT_ARCH_VECTOR_SETS 0x400 /* ARM_VFP */, 2 /* PRFPREG */

/* The first row is for a 64-bit kernel. A 32-bit kernel refuses it. */
#define MT_ARCH_PERF_NUMBERINGS                                         \
    { { 32, 13, 11, 7, 14 }, { 32, 31, 29, MT_ARCH_NO_REGISTER, 30 } }, \
    { { 15, 13, 11, 7, 14 }, { 15, 13, 11, 7, 14 } }

#ifdef MT_ASSEMBLES_KERNEL_CALL
#ifdef __aarch64__
mt_kernel_call:
        .cfi_startproc
        mov     x8, x6
        svc     #0
        ret
        .cfi_endproc
#else
        .syntax unified
        .arm
mt_kernel_call:
        push    {r4, r5, r7, lr}
        add     ip, sp, #16
        ldm     ip, {r4, r5, r7}
        svc     #0
        pop     {r4, r5, r7, pc}
#endif
#elif defined(__ASSEMBLER__)
#ifdef __aarch64__
mt_registers_capture:
        .cfi_startproc
        mov     x1, sp
        stp     x30, x1, [x0]
        stp     x29, xzr, [x0, #16]
        ret
        .cfi_endproc
#else
        .syntax unified
        .arm
mt_registers_capture:
        .fnstart
        str     lr, [r0]
        str     sp, [r0, #4]
        str     r11, [r0, #8]
        str     r7, [r0, #12]
        bx      lr
        .fnend

#ifndef MT_IS_LINKED_IN
/* Unwind tables name these routines only to have them linked in: whoever unwinds brings their own.
 * Defining them keeps libgcc_s out of the shim's imports. */
        .globl  __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1, __aeabi_unwind_cpp_pr2
        .hidden __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1, __aeabi_unwind_cpp_pr2
        .set    __aeabi_unwind_cpp_pr0, mt_registers_capture
        .set    __aeabi_unwind_cpp_pr1, mt_registers_capture
        .set    __aeabi_unwind_cpp_pr2, mt_registers_capture

/* libc has this for code that may not read the thread pointer's register. It changes only r0. */
        .globl  __aeabi_read_tp
        .hidden __aeabi_read_tp
        .type   __aeabi_read_tp, %function
__aeabi_read_tp:
#if __ARM_ARCH >= 7
        mrc     p15, 0, r0, c13, c0, 3
        bx      lr
#else
        mvn     r0, #0xf000             /* The kernel's helper is at 0xffff0fe0. */
        sub     pc, r0, #31
#endif
#endif
#endif
#endif
                                       /* clang-format on */
