/* Spends its time in an ARM function whose frame only .debug_frame can tell. */
void spin(unsigned frame_bytes, unsigned rounds);

__asm__(".cfi_sections .debug_frame\n"
        ".syntax unified\n"
        ".thumb_func\n"
        "spin: .cfi_startproc\n"
        "   push {r4, lr}\n"
        "   sub sp, sp, r0\n"
        "   .cfi_def_cfa_offset 72\n"
        "   .cfi_offset lr, -4\n"
        "1: subs r1, r1, #1\n"
        "   bne 1b\n"
        "   add sp, sp, r0\n"
        "   .cfi_def_cfa_offset 8\n"
        "   pop {r4, pc}\n"
        "   .cfi_endproc\n");

int main(void)
{
    spin(64, 20000000);
    return 0;
}
