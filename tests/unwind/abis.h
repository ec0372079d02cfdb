/* Every ABI that the unwinder knows, by name. */
#pragma once

#include "common/unwind/base/arch.h"

#include "common/unwind/unwind.h"
#include <string.h>

static const struct {
    const char *name;
    const MtArch *arch;
} abis[] = {
    { "x86_64", &mt_arch_x86_64 },         { "i686", &mt_arch_i386 },
    { "aarch64", &mt_arch_aarch64 },       { "arm", &mt_arch_arm },
    { "mipsel", &mt_arch_mips_o32_le },    { "mips", &mt_arch_mips_o32_be },
    { "mipsn32el", &mt_arch_mips_n32_le }, { "mipsn32", &mt_arch_mips_n32_be },
    { "mips64el", &mt_arch_mips_n64_le },  { "mips64", &mt_arch_mips_n64_be },
};

enum { ABI_COUNT = sizeof abis / sizeof *abis };

static inline const MtArch *abi_named(const char *name)
{
    for (unsigned i = 0; i < ABI_COUNT; i++) {
        if (!strcmp(abis[i].name, name))
            return abis[i].arch;
    }
    return NULL;
}
