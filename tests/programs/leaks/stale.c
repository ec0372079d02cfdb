/* Leaks 77 bytes, whose address stays behind in memory that a live block then reuses. */
#include "tests/programs/program.h"

#include <string.h>

static void *volatile held;

OWN_FRAME static void lose(void)
{
    void **holder = malloc(64 * sizeof *holder);
    holder[40] = malloc(77);
    free(keep(holder));
}

int main(void)
{
    lose();
    void **reused = keep(malloc(8 * sizeof *reused));
    free(reused);
    held = malloc(64 * sizeof *reused);
    char stack[8192];
    keep(memset(stack, 0, sizeof stack));
    return 0;
}
