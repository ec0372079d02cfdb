#include "viewer/symbols/architectures.h"

#include <elf.h>
#include <seccomp.h>

#define ARM_TRAITS (MV_ARCH_HAS_MODE_BIT | MV_ARCH_HAS_FIXED_KERNEL)
/* Capstone 6 has renamed AArch64, and tells the releases of MIPS apart. */
#if CS_API_MAJOR >= 6
#define CAPSTONE_AARCH64 CS_ARCH_AARCH64
#define CAPSTONE_MIPS32 CS_MODE_MIPS32R5
#define CAPSTONE_MIPS64 CS_MODE_MIPS64R5
#else
#define CAPSTONE_AARCH64 CS_ARCH_ARM64
#define CAPSTONE_MIPS32 CS_MODE_MIPS32
#define CAPSTONE_MIPS64 CS_MODE_MIPS64
#endif

#define MIPS_TRAITS (MV_ARCH_HAS_MODE_BIT | MV_ARCH_HAS_DELAY_SLOT | MV_ARCH_HAS_FIXED_KERNEL)

static const MvArch architectures[] = {
    { "x86_64", EM_X86_64, ELFCLASS64, ELFDATA2LSB, SCMP_ARCH_X86_64, CS_ARCH_X86, CS_MODE_64,
      .traits = 0 },
    { "i686", EM_386, ELFCLASS32, ELFDATA2LSB, SCMP_ARCH_X86, CS_ARCH_X86, CS_MODE_32,
      .traits = 0 },
    { "aarch64", EM_AARCH64, ELFCLASS64, ELFDATA2LSB, SCMP_ARCH_AARCH64, CAPSTONE_AARCH64,
      CS_MODE_ARM, .traits = 0 },
    { "armhf", EM_ARM, ELFCLASS32, ELFDATA2LSB, SCMP_ARCH_ARM, CS_ARCH_ARM, CS_MODE_ARM,
      .traits = ARM_TRAITS },
    { "armel", EM_ARM, ELFCLASS32, ELFDATA2LSB, SCMP_ARCH_ARM, CS_ARCH_ARM, CS_MODE_ARM,
      .traits = ARM_TRAITS },
    { "armeb", EM_ARM, ELFCLASS32, ELFDATA2MSB, SCMP_ARCH_ARM, CS_ARCH_ARM, CS_MODE_BIG_ENDIAN,
      .traits = ARM_TRAITS },
    { "mips", EM_MIPS, ELFCLASS32, ELFDATA2MSB, SCMP_ARCH_MIPS, CS_ARCH_MIPS,
      CAPSTONE_MIPS32 | CS_MODE_BIG_ENDIAN, .traits = MIPS_TRAITS },
    { "mipsel", EM_MIPS, ELFCLASS32, ELFDATA2LSB, SCMP_ARCH_MIPSEL, CS_ARCH_MIPS, CAPSTONE_MIPS32,
      .traits = MIPS_TRAITS },
    { "mipsn32", EM_MIPS, ELFCLASS32, ELFDATA2MSB, SCMP_ARCH_MIPS64N32, CS_ARCH_MIPS,
      CAPSTONE_MIPS64 | CS_MODE_BIG_ENDIAN, .traits = MIPS_TRAITS, .is_mips_n32 = TRUE },
    { "mipsn32el", EM_MIPS, ELFCLASS32, ELFDATA2LSB, SCMP_ARCH_MIPSEL64N32, CS_ARCH_MIPS,
      CAPSTONE_MIPS64, .traits = MIPS_TRAITS, .is_mips_n32 = TRUE },
    { "mips64", EM_MIPS, ELFCLASS64, ELFDATA2MSB, SCMP_ARCH_MIPS64, CS_ARCH_MIPS,
      CAPSTONE_MIPS64 | CS_MODE_BIG_ENDIAN, .traits = MIPS_TRAITS },
    { "mips64el", EM_MIPS, ELFCLASS64, ELFDATA2LSB, SCMP_ARCH_MIPSEL64, CS_ARCH_MIPS,
      CAPSTONE_MIPS64, .traits = MIPS_TRAITS },
};

const MvArch *mv_arch_find(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (g_strcmp0(name, architectures[i].name) == 0)
            return &architectures[i];
    }
    return NULL;
}

MvArchTraits mv_arch_traits(guint elf_machine)
{
    for (gsize i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (elf_machine == architectures[i].elf_machine)
            return architectures[i].traits;
    }
    return 0;
}
