#include "preload/base/imports.h"

#include "preload/base/system.h"

#include <sys/mman.h>

static bool is_sealed(const MtLoadedElf *elf, uintptr_t page)
{
    Elf64_Phdr relro;
    for (unsigned next = 0; mt_elf_next_segment(&elf->table, PT_GNU_RELRO, &next, &relro);) {
        uintptr_t start = elf->bias + (uintptr_t)relro.p_vaddr;
        if (page >= (start & -mt_page_bytes) &&
            page + mt_page_bytes <= start + (size_t)relro.p_memsz)
            return true;
    }
    return false;
}

static void overwrite(const MtLoadedElf *elf, const void **word, const void *value)
{
    uintptr_t page = (uintptr_t)word & -mt_page_bytes;
    bool sealed = is_sealed(elf, page);
    if (sealed && mt_syscall(SYS_mprotect, page, mt_page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *word = value;
    if (sealed)
        mt_syscall(SYS_mprotect, page, mt_page_bytes, PROT_READ);
}

/* Searching the data for the function's address avoids parsing each architecture's relocations. */
void mt_imports_redirect(const MtLoadedElf *elf, const void *function, const void *replacement)
{
    Elf64_Phdr load;
    for (unsigned next = 0; function && mt_elf_next_segment(&elf->table, PT_LOAD, &next, &load);) {
        if (!(load.p_flags & PF_W))
            continue;
        uintptr_t start = elf->bias + (uintptr_t)load.p_vaddr;
        const void **word = (const void **)((start + sizeof *word - 1) & -sizeof *word);
        for (; (uintptr_t)(word + 1) <= start + (size_t)load.p_filesz; word++) {
            if (*word == function)
                overwrite(elf, word, replacement);
        }
    }
}
