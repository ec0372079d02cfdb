/* mt_registers_capture(), which registers.h describes. Its body is in common/arch/. */

        .text
        .balign 16
        .globl  mt_registers_capture
        .hidden mt_registers_capture
        .type   mt_registers_capture, %function

#include "common/arch/arch.h"

        .size   mt_registers_capture, . - mt_registers_capture
        .section .note.GNU-stack, "", %progbits
