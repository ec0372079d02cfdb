/* mt_kernel_call(), which kernel.h describes. Its body is in common/arch/. */

        .text
        .balign 16
        .globl  mt_kernel_call
        .hidden mt_kernel_call
        .type   mt_kernel_call, %function

#define MT_ASSEMBLES_KERNEL_CALL
#include "common/arch/arch.h"

        .size   mt_kernel_call, . - mt_kernel_call
        .section .note.GNU-stack, "", %progbits
