/* Allocates in three generations, and frees part of the middle one. */
#include "preload/memtrace.h"
#include "tests/programs/program.h"

#include <stdio.h>

static void *volatile blocks[6];

OWN_FRAME static void allocate(int index, size_t bytes)
{
    blocks[index] = malloc(bytes);
}

int main(void)
{
    allocate(0, 100);
    memtrace_mark("a label that is longer than one message");
    for (int i = 1; i <= 4; i++)
        allocate(i, 1000);
    memtrace_mark(NULL);
    allocate(5, 50000);
    free(blocks[2]);
    return dlerror() != NULL;
}
