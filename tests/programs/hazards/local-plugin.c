/* A library with thread-local variables. */
#include "tests/programs/program.h"

static __thread void *latest[100];

void *allocate_with_local(size_t bytes)
{
    keep(latest);
    return latest[bytes] = keep(malloc(bytes));
}
