/* Reads an ELF file that is loaded in this process, through its program headers. */
#pragma once

#include "common/elf/headers.h"
#include "common/maps.h"
#include "common/unwind/unwind.h"

#include <link.h>

typedef struct {
    uintptr_t bias; /* What the loader added to the addresses in the file. */
    MtElfTable table;
} MtLoadedElf;

static inline MtLoadedElf mt_loaded_elf_from_loader(const struct dl_phdr_info *info)
{
    return (MtLoadedElf){
        info->dlpi_addr,
        { info->dlpi_phdr, info->dlpi_phnum, sizeof(void *) == 8, MT_ELF_HOST_IS_BIG_ENDIAN },
    };
}

/* Returns false unless `mapping` belongs to a native ELF file with `address` in its code. */
bool mt_loaded_elf_from_mapping(const MtMapping *mapping, uintptr_t address, MtLoadedElf *out);

bool mt_loaded_elf_has_code_at(const MtLoadedElf *elf, uintptr_t address);

/* Finds the segments and tables that the unwinder needs. */
void mt_loaded_elf_describe(const MtLoadedElf *elf, MtModule *out);

/* The address of the first segment of `type`, or 0. */
uintptr_t mt_loaded_elf_segment(const MtLoadedElf *elf, unsigned type);

/* It is empty if the file has none. */
MtCursor mt_loaded_elf_build_id(const MtLoadedElf *elf);
