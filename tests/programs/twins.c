/* Allocates in turn under stacks that end at the same stack pointer. Between them, the words that
 * one stack was read from lie untouched in the other's alloca. */
#include "tests/programs/program.h"

#include <alloca.h>

enum { SPACE_BYTES = 2048, ROUNDS = 100 };

OWN_FRAME static void inner(size_t padding_bytes, size_t bytes)
{
    keep(alloca(padding_bytes));
    keep(malloc(bytes));
}

OWN_FRAME static void left(size_t padding_bytes, size_t bytes)
{
    keep(alloca(padding_bytes));
    inner(SPACE_BYTES - padding_bytes, bytes);
    keep(NULL);
}

OWN_FRAME static void right(size_t padding_bytes, size_t bytes)
{
    keep(alloca(padding_bytes));
    inner(SPACE_BYTES - padding_bytes, bytes + 1);
    keep(NULL);
}

OWN_FRAME static void choose(void (*function)(size_t, size_t), size_t padding_bytes)
{
    function(padding_bytes, 1000);
    keep(NULL);
}

int main(void)
{
    static void (*const volatile functions[])(size_t, size_t) = { left, right };
    for (volatile unsigned i = 0; i < 2 * ROUNDS; i++)
        choose(functions[i % 2], i % 3 ? 512 : 1536);
    return 0;
}
