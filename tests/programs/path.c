/* Allocates under main;outer;middle;inlined;inner, then through a shorter path. */
#include "tests/programs/program.h"

OWN_FRAME static void inner(size_t bytes)
{
    keep(malloc(bytes));
}

static inline __attribute__((always_inline)) void inlined(void)
{
    inner(111);
    keep(NULL);
}

OWN_FRAME static void middle(void)
{
    char buffer[200] = "";
    inlined();
    keep(buffer);
}

OWN_FRAME static void outer(void)
{
    middle();
    inner(222);
    keep(NULL);
}

int main(void)
{
    outer();
    return 0;
}
