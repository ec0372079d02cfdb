#include "common/unwind/base/arch.h"
#include "common/unwind/unwind.h"

#if defined(__x86_64__) && defined(__LP64__)
#define NATIVE_ARCH mt_arch_x86_64
#elif defined(__i386__)
#define NATIVE_ARCH mt_arch_i386
#elif defined(__AARCH64EL__) && defined(__LP64__)
#define NATIVE_ARCH mt_arch_aarch64
#elif defined(__ARMEL__)
#define NATIVE_ARCH mt_arch_arm
#elif defined(__MIPSEL__) && defined(__LP64__)
#define NATIVE_ARCH mt_arch_mips_n64_le
#elif defined(__MIPSEL__) && defined(__mips64)
#define NATIVE_ARCH mt_arch_mips_n32_le
#elif defined(__MIPSEL__)
#define NATIVE_ARCH mt_arch_mips_o32_le
#elif defined(__MIPSEB__) && defined(__LP64__)
#define NATIVE_ARCH mt_arch_mips_n64_be
#elif defined(__MIPSEB__) && defined(__mips64)
#define NATIVE_ARCH mt_arch_mips_n32_be
#elif defined(__MIPSEB__)
#define NATIVE_ARCH mt_arch_mips_o32_be
#else
#error "The unwinder has not been ported to this ABI: see common/unwind/base/arch.h"
#endif

const MtArch *mt_arch_native(void)
{
    return &NATIVE_ARCH;
}
