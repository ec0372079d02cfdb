#include "mark.h"

static INLINE void inner(void)
{
    MARK(nested);
    sink = 1;
}

static INLINE void middle(void)
{
    sink = 2;
    inner(); /* @inner */
    sink = 3;
}

NOINLINE void exported(void)
{
    MARK(plain);
    sink = 4;
    middle(); /* @middle */
    sink = 5;
}

static NOINLINE void hidden(void)
{
    MARK(hidden);
    sink = 6;
}

NOINLINE void leave(void)
{
    sink = 7;
    mark_and_exit("last"); /* @last */
}

int main(void)
{
    exported();
    hidden();
    leave();
}
