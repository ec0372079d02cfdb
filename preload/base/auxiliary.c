#include "preload/base/auxiliary.h"

#include "preload/base/libc.h"

enum { MAX_TYPE = 255, MIN_PAGE_BYTES = 4096 };

/* For uClibc, which may have no getauxval. The vector lies above the arguments and the environment,
 * which the program may have changed, so it is found by an entry that it always has. */
static unsigned long search_stack(const unsigned long *word, unsigned long type)
{
    while (word[0] != AT_PAGESZ || word[1] < MIN_PAGE_BYTES || word[1] & (word[1] - 1))
        word++;
    while (word[-2] && word[-2] <= MAX_TYPE)
        word -= 2;
    while (word[0] && word[0] != type)
        word += 2;
    return word[0] ? word[1] : 0;
}

unsigned long mt_auxiliary_value(unsigned long type)
{
    if (!mt_libc.getauxval || !mt_libc.__errno_location)
        return mt_libc.__libc_stack_end ? search_stack(*mt_libc.__libc_stack_end, type) : 0;
    int *error = mt_libc.__errno_location();
    int saved_errno = *error;
    unsigned long value = mt_libc.getauxval(type);
    *error = saved_errno;
    return value;
}
