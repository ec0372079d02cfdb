/* branches spread DEPTH BLOCKS: one line keeps blocks of 64 bytes, under 2^DEPTH stacks.
 * branches descend LEVELS: a recursion goes 1 KiB deeper every 10 ms, and allocates there. */
#include "tests/programs/program.h"

#include <string.h>
#include <unistd.h>

static void *volatile list;

OWN_FRAME static void grow_list(void)
{
    void **link = malloc(64);
    *link = list;
    list = link;
}

static void choose(unsigned path, int depth);

OWN_FRAME static void go_left(unsigned path, int depth)
{
    choose(path, depth);
    keep(NULL);
}

OWN_FRAME static void go_right(unsigned path, int depth)
{
    choose(path, depth);
    keep(NULL);
}

OWN_FRAME static void choose(unsigned path, int depth)
{
    if (!depth)
        grow_list();
    else if (path & 1)
        go_left(path >> 1, depth - 1);
    else
        go_right(path >> 1, depth - 1);
    keep(NULL);
}

OWN_FRAME static void descend(int levels)
{
    char frame[1024];
    free(keep(malloc(8)));
    usleep(10000);
    if (levels > 1)
        descend(levels - 1);
    keep(frame);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "descend") == 0) {
        descend(atoi(argv[2]));
        return 0;
    }
    require(argc == 4);
    for (int left = atoi(argv[3]); left > 0; left--)
        choose((unsigned)random(), atoi(argv[2]));
    return 0;
}
