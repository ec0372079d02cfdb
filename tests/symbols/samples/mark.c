#include "mark.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>

volatile int sink;

static int take_first_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
    (void)size;
    *(unsigned long *)bias = module->dlpi_addr;
    return 1;
}

static void print(const char *name, void *address)
{
    unsigned long bias = 0;
    dl_iterate_phdr(take_first_bias, &bias);
    printf("%s %lx\n", name, (unsigned long)address - bias);
}

NOINLINE void mark(const char *name)
{
    print(name, __builtin_return_address(0));
    sink = 0;
}

NOINLINE void mark_and_exit(const char *name)
{
    print(name, __builtin_return_address(0));
    exit(0);
}
