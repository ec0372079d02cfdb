// Leaves deep frames by an exception or, given an argument, for another context.
#include "tests/programs/program.h"

#include <ucontext.h>

static ucontext_t home;
static ucontext_t away;

extern "C" {

OWN_FRAME void leak()
{
    LEAK(10, 100);
}

OWN_FRAME void descend(int depth, void (*leave)()) // NOLINT(misc-no-recursion)
{
    if (depth > 1) {
        descend(depth - 1, leave);
    } else {
        leak();
        leave();
    }
    keep(nullptr);
}

OWN_FRAME void after_leaving()
{
    descend(3, [] {});
    keep(nullptr);
}

OWN_FRAME void in_context()
{
    descend(20, [] { swapcontext(&away, &home); });
    keep(nullptr);
}
}

int main(int count, char ** /*words*/)
{
    if (count > 1) {
        static char stack[64 << 10];
        getcontext(&away);
        away.uc_stack.ss_sp = stack;
        away.uc_stack.ss_size = sizeof stack;
        makecontext(&away, in_context, 0);
        swapcontext(&home, &away);
    } else {
        try {
            descend(20, [] { throw 1; });
        } catch (int) {
            keep(nullptr);
        }
    }
    after_leaving();
    return 0;
}
