#include "preload/base/imports.h"

#include "preload/base/system.h"

#include <sys/mman.h>

static bool is_sealed(const MtImage *image, uintptr_t page)
{
    for (unsigned i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *header = &image->headers[i];
        uintptr_t start = image->bias + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO && page >= (start & -mt_page_bytes) &&
            page + mt_page_bytes <= start + header->p_memsz)
            return true;
    }
    return false;
}

static void overwrite(const MtImage *image, const void **word, const void *value)
{
    uintptr_t page = (uintptr_t)word & -mt_page_bytes;
    bool sealed = is_sealed(image, page);
    if (sealed && mt_syscall(SYS_mprotect, page, mt_page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *word = value;
    if (sealed)
        mt_syscall(SYS_mprotect, page, mt_page_bytes, PROT_READ);
}

/* Going by value spares us each architecture's kinds of relocation. */
void mt_imports_redirect(const MtImage *image, const void *function, const void *replacement)
{
    for (unsigned i = 0; function && i < image->header_count; i++) {
        const ElfW(Phdr) *load = &image->headers[i];
        if (load->p_type != PT_LOAD || !(load->p_flags & PF_W))
            continue;
        uintptr_t start = image->bias + load->p_vaddr;
        const void **word = (const void **)((start + sizeof *word - 1) & -sizeof *word);
        for (; (uintptr_t)(word + 1) <= start + load->p_filesz; word++) {
            if (*word == function)
                overwrite(image, word, replacement);
        }
    }
}
