/* Exports what unwinders are made of, and ends at once if any of it is called. */
#include "tests/programs/hazards/hazard.h"

#define TRAP(name)                        \
    void trap##name(void) __asm__(#name); \
    void trap##name(void)                 \
    {                                     \
        expect_at(false, "no " #name, 0); \
    }
#define TRAP_LIBUNWIND(prefix) TRAP(prefix##_init_local) TRAP(prefix##_step) TRAP(prefix##_get_reg)

/* clang-format off */
TRAP(backtrace) TRAP(_Unwind_Backtrace) TRAP(_Unwind_GetIP) TRAP(_Unwind_Find_FDE)
TRAP(unw_backtrace) TRAP(unw_getcontext) TRAP(_Ux86_64_getcontext) TRAP(_Umips_getcontext)
TRAP_LIBUNWIND(unw) TRAP_LIBUNWIND(_ULx86_64) TRAP_LIBUNWIND(_ULarm) TRAP_LIBUNWIND(_ULmips)

LEAKER(leak, 10, 100)

CASE(plain)
/* clang-format on */
{
    leak();
}

MAIN({ "plain", plain })
