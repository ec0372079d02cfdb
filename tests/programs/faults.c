/* Usage: faults leak|overrun|overflow|switch. Gives a sanitizer something to say. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { BLOCKS = 100 }; /* A stale pointer may hide a few. */

/* No fault, but ASan warns that it may see one. */
static int switch_context(void)
{
    static ucontext_t saved, left;
    static volatile int visits;
    if (getcontext(&saved) != 0)
        return 1;
    return ++visits == 1 ? swapcontext(&left, &saved) : 0;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "overflow") == 0)
        return INT_MAX - 1 + argc;
    if (strcmp(argv[1], "switch") == 0)
        return switch_context();
    size_t used = strcmp(argv[1], "overrun") == 0 ? 2 : 1;
    for (int i = 0; i < BLOCKS; i++) {
        char *block = malloc(1);
        if (block)
            memset(block, 0, used);
    }
    return 0;
}
