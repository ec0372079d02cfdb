/* Usage: faults leak|overrun|overflow. Gives a sanitizer something to find. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 100 }; /* A stale pointer may hide a few. */

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "overflow") == 0)
        return INT_MAX - 1 + argc;
    size_t used = strcmp(argv[1], "overrun") == 0 ? 2 : 1;
    for (int i = 0; i < BLOCKS; i++) {
        char *block = malloc(1);
        if (block)
            memset(block, 0, used);
    }
    return 0;
}
