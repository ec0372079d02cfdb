/* What the viewer knows about each architecture that a device can have. To support another one,
 * add a row to the table in architectures.c. */
#pragma once

#include <capstone.h>
#include <glib.h>

typedef enum {
    /* The lowest bit of a code address selects Thumb, MIPS16 or microMIPS. */
    MV_ARCH_HAS_MODE_BIT = 1 << 0,
    /* A call returns past the instruction that follows it. */
    MV_ARCH_HAS_DELAY_SLOT = 1 << 1,
    /* A 32-bit kernel runs at the address that it was linked for, rather than at a random one. */
    MV_ARCH_HAS_FIXED_KERNEL = 1 << 2,
} MvArchTraits;

typedef struct {
    const char *name; /* As the device writes it in a capture. */
    guint elf_machine;
    guint elf_class;
    guint elf_byte_order;
    guint32 seccomp_arch; /* libseccomp names the system calls. */
    cs_arch capstone_arch;
    cs_mode capstone_mode;
    MvArchTraits traits; /* The same in all rows that have one `elf_machine`. */
    gboolean is_mips_n32;
} MvArch;

/* Returns NULL if `name` is NULL or unknown. */
const MvArch *mv_arch_find(const char *name);
/* The traits for the e_machine of an ELF header. An unknown machine has none. */
MvArchTraits mv_arch_traits(guint elf_machine);
