/* For -lmcheck, which puts its own records around each block and aborts if one is overwritten. */
#include "tests/programs/hazards/hazard.h"

#include <mcheck.h>

int main(void)
{
    void *blocks[64];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = keep(malloc(i + 1));
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = keep(realloc(blocks[i], 3 * i + 40));
        EXPECT(mprobe(blocks[i]) == MCHECK_OK);
        free(blocks[i]);
    }
    return 0;
}
