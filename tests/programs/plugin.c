/* A library whose one function is named by -DNAME. */
#include "tests/programs/program.h"

#ifndef NAME
#define NAME plugin_allocate
#endif

void *NAME(size_t bytes)
{
    return keep(malloc(bytes));
}
