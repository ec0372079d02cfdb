/* What libc's headers, libgcc and a hardening compiler call on the shim's behalf. The linker drops
 * those that a build does not use. */
#include "preload/base/auxiliary.h"
#include "preload/libc/define.h"

/* Those of strings.c. Under their usual names, _FORTIFY_SOURCE would lead back to this file. */
MT_HIDDEN void *own_memcpy(void *to, const void *from, size_t size) __asm__("memcpy");
MT_HIDDEN void *own_memmove(void *to, const void *from, size_t size) __asm__("memmove");
MT_HIDDEN void *own_memset(void *to, int byte, size_t size) __asm__("memset");

/* The compiler takes this for a constant, and so may call it before the shim has started. */
MT_DEFINE(int *, __errno_location, (void))
{
    static int unshared;
    if (MT_UNLIKELY(!mt_libc.__errno_location))
        mt_libc_find();
    return mt_libc.__errno_location ? mt_libc.__errno_location() : &unshared;
}

/* On AArch64, a constructor in libgcc asks which atomic instructions there are. */
MT_DEFINE(unsigned long, __getauxval, (unsigned long type))
{
    if (!mt_libc.__errno_location)
        mt_libc_find();
    return mt_auxiliary_value(type);
}

MT_DEFINE(int, inet_pton, (int family, const char *text, void *out))
{
    return mt_libc.inet_pton ? mt_libc.inet_pton(family, text, out) : -1;
}

/* It must not change while a function runs, so only the address of the shim makes it random. */
MT_HIDDEN __attribute__((used)) const void *const own_guard __asm__("__stack_chk_guard") = &mt_libc;

MT_DEFINE(__attribute__((noreturn)) void, __stack_chk_fail, (void))
{
    __builtin_trap();
}

MT_DEFINE(void, __stack_chk_fail_local, (void))
{
    own___stack_chk_fail();
}

MT_DEFINE(void *, __memcpy_chk, (void *to, const void *from, size_t size, size_t room))
{
    if (size > room)
        own___stack_chk_fail();
    return own_memcpy(to, from, size);
}

MT_DEFINE(void *, __memmove_chk, (void *to, const void *from, size_t size, size_t room))
{
    if (size > room)
        own___stack_chk_fail();
    return own_memmove(to, from, size);
}

MT_DEFINE(void *, __memset_chk, (void *to, int byte, size_t size, size_t room))
{
    if (size > room)
        own___stack_chk_fail();
    return own_memset(to, byte, size);
}
