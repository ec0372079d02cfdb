/* x86 and x86-64. arch.h says what each macro means. */
#pragma once

/* clang-format off */
#if defined(__i386__)
#define MT_ARCH_NAME "i686"
#define MT_ARCH_UNWINDER mt_arch_i386
#define MT_ARCH_SYS_EXECVEAT 358
#define MT_ARCH_SYS_MEMFD_CREATE 356
#define MT_ARCH_AUDIT_NUMBER 0x40000003
#define MT_ARCH_RELOCATIONS 8, 1, 6, 7, 14
#define MT_ARCH_PTRACE_LAYOUTS { 68, 4, 15, 12, 0x39 }
#elif defined(__LP64__)
#define MT_ARCH_NAME "x86_64"
#define MT_ARCH_UNWINDER mt_arch_x86_64
#define MT_ARCH_SYS_EXECVEAT 322
#define MT_ARCH_SYS_MEMFD_CREATE 319
#define MT_ARCH_AUDIT_NUMBER 0xc000003e
#define MT_ARCH_RELOCATIONS 8, 1, 6, 7, 18
#define MT_ARCH_PTRACE_LAYOUTS { 216, 8, 19, 16, 0x3f }, { 68, 4, 15, 12, 0x39 }
#else
#error "memtrace does not support the x32 ABI"
#endif

#define MT_ARCH_ALIGNS_STACK __attribute__((force_align_arg_pointer))

#define MT_ARCH_ELF_ABIS                    \
    { "x86_64", EM_X86_64, .is_64 = true }, \
    { "i686", EM_386, .is_64 = false }

#define MT_ARCH_VECTOR_SETS 0x202 /* X86_XSTATE */, 0x46e62b7f /* PRXFPREG */, 2 /* PRFPREG */

#define MT_ARCH_PERF_NUMBERINGS                              \
    { { 8, 7, 6, MT_ARCH_NO_REGISTER, MT_ARCH_NO_REGISTER }, \
      { 8, 7, 6, MT_ARCH_NO_REGISTER, MT_ARCH_NO_REGISTER } }

#ifdef MT_ASSEMBLES_KERNEL_CALL
mt_kernel_call:
        .cfi_startproc
#ifdef __x86_64__
        mov     %rcx, %r10
        mov     8(%rsp), %rax
        syscall
#else
        .irp    name, ebx, esi, edi, ebp
        push    %\name
        .cfi_adjust_cfa_offset 4
        .cfi_rel_offset %\name, 0
        .endr
        mov     20(%esp), %ebx
        mov     24(%esp), %ecx
        mov     28(%esp), %edx
        mov     32(%esp), %esi
        mov     36(%esp), %edi
        mov     40(%esp), %ebp
        mov     44(%esp), %eax
        int     $0x80
        .irp    name, ebp, edi, esi, ebx
        pop     %\name
        .cfi_adjust_cfa_offset -4
        .cfi_restore %\name
        .endr
#endif
        ret
        .cfi_endproc
#elif defined(__ASSEMBLER__)
#ifdef __x86_64__
mt_registers_capture:
        .cfi_startproc
        mov     (%rsp), %rax
        mov     %rax, (%rdi)
        lea     8(%rsp), %rax
        mov     %rax, 8(%rdi)
        mov     %rbp, 16(%rdi)
        movq    $0, 24(%rdi)
        ret
        .cfi_endproc
#else
mt_registers_capture:
        .cfi_startproc
        mov     4(%esp), %ecx
        mov     (%esp), %eax
        mov     %eax, (%ecx)
        lea     4(%esp), %eax
        mov     %eax, 4(%ecx)
        mov     %ebp, 8(%ecx)
        movl    $0, 12(%ecx)
        ret
        .cfi_endproc
#endif
#endif
                          /* clang-format on */
