/* A library that loads its plugin by name alone, through its own RUNPATH. */
#include "tests/programs/hazards/hazard.h"

void *host_allocate(size_t bytes)
{
    void *library;
    return keep(load_function("libbeside.so", "plugin_allocate", &library)(bytes));
}
