/* What the shim needs to know of the machine that it runs on. A port adds to this and arch.S. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/compiler.h"

#if defined(__x86_64__)
#define MT_ARCH_NAME "x86_64"
#elif defined(__i386__)
#define MT_ARCH_NAME "i686"
#elif defined(__aarch64__)
#define MT_ARCH_NAME "aarch64"
#elif defined(__ARMEB__)
#define MT_ARCH_NAME "armeb"
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
#define MT_ARCH_NAME "armhf"
#elif defined(__arm__)
#define MT_ARCH_NAME "armel"
#elif defined(__mips__)
#ifdef __MIPSEL__
#define MT_MIPS_ORDER "el"
#else
#define MT_MIPS_ORDER ""
#endif
#if defined(_ABIO32) && _MIPS_SIM == _ABIO32
#define MT_ARCH_NAME "mips" MT_MIPS_ORDER
#elif defined(__LP64__)
#define MT_ARCH_NAME "mips64" MT_MIPS_ORDER
#else
#define MT_ARCH_NAME "mipsn32" MT_MIPS_ORDER
#endif
#else
#error "memtrace has not been ported to this architecture"
#endif

/* Stores the caller's pc, sp and frame registers as they will be once this returns. */
MT_HIDDEN void mt_registers_capture(MtRegisters *out);

_Static_assert(offsetof(MtRegisters, sp) == sizeof(void *) &&
                   offsetof(MtRegisters, fp) == 2 * sizeof(void *),
               "arch.S fills the first four words");

MT_INLINE MtAddress mt_address_strip_signature(MtAddress address)
{
#ifdef __aarch64__
    register MtAddress link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* XPACLRI, which older cores ignore. */
    return link;
#else
    return address;
#endif
}
