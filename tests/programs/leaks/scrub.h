#pragma once

#include "tests/programs/program.h"

#include <string.h>

/* A conservative scan is fooled by what dead frames and registers still hold. */
OWN_FRAME static void scrub(void)
{
    char stack[8192];
    memset(keep(stack), 0, sizeof stack);
    keep(stack);
    free(keep(malloc(3000)));
}
