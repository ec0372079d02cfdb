/* The shim's own frames lie between mt_code_start and mt_code_end. */
    .text
    .balign 4
    .globl mt_code_end
    .hidden mt_code_end
mt_code_end:
    .long 0

    .section .note.GNU-stack, "", %progbits
