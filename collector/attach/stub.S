/* The stub that stub.h describes. It is data here, and changes no flags. */
#include "collector/attach/stub.h"

#define UNBLOCK(index) (MT_FRAME_UNBLOCK_AT + (index) * MT_FRAME_WORD_BYTES)
#define SAVED(index) (MT_FRAME_REGISTERS_AT + (index) * MT_FRAME_WORD_BYTES)

        .section .rodata
        .balign 16
        .globl  mt_stub_start, mt_stub_end
        .hidden mt_stub_start, mt_stub_end

#if defined(__x86_64__)
mt_stub_start:
        syscall
        lea     UNBLOCK(0)(%rsp), %rsp
        .irp    name, rax, rdi, rsi, rdx, r10
        pop     %\name
        .endr
        syscall
        lea     SAVED(0) - UNBLOCK(5)(%rsp), %rsp
        .irp    name, rax, rdi, rsi, rdx, r10, r8, r9, rcx, r11
        pop     %\name
        .endr
        lea     MT_FRAME_WORD_BYTES + MT_RED_ZONE_BYTES(%rsp), %rsp
        jmp     *1f(%rip)               /* A return would upset a shadow stack. */
1:      .quad   0                       /* Filled in. */

#elif defined(__i386__)
mt_stub_start:
        int     $0x80
        lea     UNBLOCK(0)(%esp), %esp
        .irp    name, eax, ebx, ecx, edx, esi
        pop     %\name
        .endr
        int     $0x80
        lea     SAVED(0) - UNBLOCK(5)(%esp), %esp
        .irp    name, eax, ebx, ecx, edx, esi, edi, ebp
        pop     %\name
        .endr
        ret

#elif defined(__aarch64__)
mt_stub_start:
        svc     #0
        ldp     x8, x0, [sp, #UNBLOCK(0)]
        ldp     x1, x2, [sp, #UNBLOCK(2)]
        ldr     x3, [sp, #UNBLOCK(4)]
        svc     #0
        ldp     x0, x1, [sp, #SAVED(0)]
        ldp     x2, x3, [sp, #SAVED(2)]
        ldp     x4, x5, [sp, #SAVED(4)]
        ldr     x8, [sp, #SAVED(6)]
        add     sp, sp, #MT_FRAME_BYTES
        .inst   0                       /* A branch is filled in, since no register is free. */

#elif defined(__arm__)
        .syntax unified
        .arm
mt_stub_start:
        svc     #0
        ldr     r7, [sp, #UNBLOCK(0)]
        add     r0, sp, #UNBLOCK(1)
        ldm     r0, {r0-r3}
        svc     #0
        add     sp, sp, #SAVED(0)
        pop     {r0-r7, pc}

#else
#ifdef __mips64
#define LOAD ld
#else
#define LOAD lw
#endif
#ifdef __LP64__
#define ADD daddiu
#else
#define ADD addiu
#endif
        .set    nomips16
        .set    nomicromips
        .set    noreorder
        .set    noat
mt_stub_start:
        syscall
        LOAD    $2, UNBLOCK(0)($29)
        .irp    number, 4, 5, 6, 7
        LOAD    $\number, UNBLOCK(\number - 3)($29)
        .endr
        syscall
#if __mips_isa_rev < 6
        LOAD    $2, SAVED(0)($29)
        LOAD    $3, SAVED(1)($29)
        mtlo    $2
        mthi    $3
#endif
        .irp    number, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        LOAD    $\number, SAVED(\number)($29)
        .endr
        LOAD    $24, SAVED(16)($29)
        LOAD    $25, SAVED(17)($29)
        LOAD    $1, MT_FRAME_PC_AT($29)
        ADD     $29, $29, MT_FRAME_BYTES
        jr      $1
        /* The kernel leaves the 32 bytes below the stack pointer alone when it calls a handler. */
        LOAD    $1, SAVED(18) - MT_FRAME_BYTES($29)
#endif
mt_stub_end:
        .section .note.GNU-stack, "", %progbits
