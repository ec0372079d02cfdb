/* Usage: taker nothing|pool|descriptors|heap|buffer
 *
 * Takes more and more of one thing. For "nothing" it only calls malloc and free, under ever new
 * stacks, and says "done" when that has filled the ring and some of the shim's tables. */
#include "tests/programs/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAUSE_US = 50000, POOL_BYTES = 256 << 20, STEP_BYTES = 32 << 10, DEPTH = 14 };

OWN_FRAME static void branch(int depth)
{
    if (!depth) {
        free(keep(malloc(8)));
        return;
    }
    branch(depth - 1);
    keep(NULL);
    branch(depth - 1);
    keep(&depth);
}

OWN_FRAME static char *map_pool(void)
{
    return keep(mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

OWN_FRAME static void lose_blocks(void)
{
    for (int i = 0; i < 8; i++)
        keep(memset(keep(malloc(STEP_BYTES / 8)), 0xee, STEP_BYTES / 8));
}

OWN_FRAME static void append(size_t used)
{
    static char *buffer;
    require((buffer = realloc(buffer, used + STEP_BYTES)) != NULL);
    keep(memset(buffer + used, 1, STEP_BYTES));
}

int main(int argc, char **argv)
{
    require(argc == 2);
    char *pool = *argv[1] == 'p' ? map_pool() : NULL;
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("ready");
    if (*argv[1] == 'n') {
        while (access("go", F_OK) != 0)
            usleep(PAUSE_US);
        branch(DEPTH);
        require(open("/dev/null", O_RDONLY) >= 0);
        puts("done");
    }
    for (size_t used = 0; used < POOL_BYTES; used += STEP_BYTES, usleep(PAUSE_US)) {
        if (pool)
            keep(memset(pool + used, 1, STEP_BYTES));
        else if (*argv[1] == 'd')
            require(open("/dev/null", O_RDONLY) >= 0);
        else if (*argv[1] == 'h')
            lose_blocks();
        else if (*argv[1] == 'b')
            append(used);
    }
}
