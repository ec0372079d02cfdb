#include "common/unwind/base/arch.h"
#include "common/unwind/sample/sample.h"

#include <elf.h>

/* Each family costs a collector about 20 KiB. The viewer and the tests need them all. */
static const struct {
    uint16_t machine;
    const MtArch *arch;
} abis[] = {
#if defined(MT_EVERY_ABI) || defined(__x86_64__)
    { EM_X86_64, &mt_arch_x86_64 },
#endif
#if defined(MT_EVERY_ABI) || defined(__x86_64__) || defined(__i386__)
    { EM_386, &mt_arch_i386 },
#endif
#if defined(MT_EVERY_ABI) || defined(__aarch64__)
    { EM_AARCH64, &mt_arch_aarch64 },
#endif
#if defined(MT_EVERY_ABI) || defined(__aarch64__) || defined(__arm__)
    { EM_ARM, &mt_arch_arm },
#endif
#if defined(MT_EVERY_ABI) || defined(__mips__)
    { EM_MIPS, &mt_arch_mips_o32_le }, { EM_MIPS, &mt_arch_mips_o32_be },
    { EM_MIPS, &mt_arch_mips_n32_le }, { EM_MIPS, &mt_arch_mips_n32_be },
    { EM_MIPS, &mt_arch_mips_n64_le }, { EM_MIPS, &mt_arch_mips_n64_be },
#endif
};

const MtArch *mt_sample_arch(unsigned machine, bool is_64, bool big_endian, uint32_t flags)
{
    unsigned word_bytes = is_64 ? 8 : 4;
    unsigned slot_bytes = machine == EM_MIPS && flags & EF_MIPS_ABI2 ? 8 : word_bytes;
    for (unsigned i = 0; i < sizeof abis / sizeof *abis && word_bytes <= sizeof(MtAddress); i++) {
        const MtArch *arch = abis[i].arch;
        if (abis[i].machine == machine && arch->word_bytes == word_bytes &&
            arch->slot_bytes == slot_bytes && arch->big_endian == big_endian)
            return arch;
    }
    return NULL;
}
