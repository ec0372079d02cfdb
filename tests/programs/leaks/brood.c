/* Says "ready", and then keeps forking children that each need a long scan when they exit. Several
 * are under way at any time. */
#include "tests/programs/program.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 100000, CHILDREN = 8 };

static void *volatile list;

static void add_block(void)
{
    void **block = malloc(sizeof *block);
    require(block != NULL);
    *block = list;
    list = block;
}

int main(void)
{
    for (int i = 0; i < BLOCKS; i++)
        add_block();
    for (int forks = 0;; forks++) {
        if (forks >= CHILDREN)
            require(wait(NULL) > 0);
        if (forks == 2 * CHILDREN) {
            puts("ready");
            fflush(stdout);
        }
        if (fork() == 0) {
            add_block();
            _exit(0);
        }
    }
}
