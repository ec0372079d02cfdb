/* mt_registers_capture(), which arch.h describes. */

        .text
        .balign 16
        .globl  mt_registers_capture
        .hidden mt_registers_capture
        .type   mt_registers_capture, %function

#if defined(__x86_64__)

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

#elif defined(__i386__)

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

#elif defined(__aarch64__)

mt_registers_capture:
        .cfi_startproc
        mov     x1, sp
        stp     x30, x1, [x0]
        stp     x29, xzr, [x0, #16]
        ret
        .cfi_endproc

#elif defined(__arm__)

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
#endif

#elif defined(__mips__)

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

        .size   mt_registers_capture, . - mt_registers_capture
        .section .note.GNU-stack, "", %progbits
