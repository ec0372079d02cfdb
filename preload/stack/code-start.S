/* In libmemtrace.a, the shim's own code lies between mt_code_start and mt_code_end. */
    .text
    .balign 4
    .globl mt_code_start
    .hidden mt_code_start
mt_code_start:
    .long 0

    .section .note.GNU-stack, "", %progbits
