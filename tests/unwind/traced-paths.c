/* Allocates at the end of each of paths.c's paths, and prints the return addresses that its
 * stack must have: "NAME OFFSET...", outermost first, with a dash for one outside this program. */
#include "tests/unwind/paths.h"

#include <stdio.h>
#include <stdlib.h>

extern const char __ehdr_start[], etext[];

OPAQUE void path_probe(void)
{
    NOTE();
    void *block = malloc(100);
    KEEP(block);
    free(block);
}

/* Debian's printf needs an FPU, which the processor for microMIPS lacks. */
static void print_offset(MtAddress offset)
{
    char text[2 * sizeof offset + 2] = "";
    char *first = &text[sizeof text - 1];
    do
        *--first = "0123456789abcdef"[offset % 16];
    while (offset /= 16);
    *--first = ' ';
    fputs(first, stdout);
}

int main(void)
{
    /* The second time, the shim works from what it has cached. */
    for (unsigned i = 0; i < 2 * path_count; i++) {
        const Path *path = &paths[i / 2];
        path_run(path);
        fputs(path->name, stdout);
        for (unsigned note = 0; note < path_depth; note++) {
            MtAddress offset = path_notes[note] - (MtAddress)__ehdr_start;
            if (offset < (MtAddress)etext - (MtAddress)__ehdr_start)
                print_offset(offset & ~(MtAddress)1);
            else
                fputs(" -", stdout);
        }
        putchar('\n');
    }
    return 0;
}
