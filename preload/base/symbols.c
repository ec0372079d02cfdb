#include "preload/base/symbols.h"

#include "preload/base/libc.h"
#include "preload/base/system.h"

#include "common/elf/hashes.h"
#include <string.h>
#include <sys/mman.h>

enum { INDIRECT_FUNCTION = 10 /* STT_GNU_IFUNC */, HIDDEN_VERSION = 0x8000 };

void mt_symbols_open(const MtLoadedElf *elf, MtSymbols *out)
{
    *out = (MtSymbols){ .elf = elf };
    const ElfW(Dyn) *entry = (const void *)mt_loaded_elf_segment(elf, PT_DYNAMIC);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* glibc adds the bias in place where the section is writable. musl never does. */
        uintptr_t value = entry->d_un.d_ptr;
        void *address = (void *)(value < elf->bias ? value + elf->bias : value);
        if (entry->d_tag == DT_SYMTAB)
            out->entries = address;
        else if (entry->d_tag == DT_STRTAB)
            out->names = address;
        else if (entry->d_tag == DT_HASH)
            out->hash = address;
        else if (entry->d_tag == DT_GNU_HASH)
            out->gnu_hash = address;
        else if (entry->d_tag == DT_VERSYM)
            out->versions = address;
        else if (entry->d_tag == DT_MIPS_SYMTABNO)
            out->count = (uint32_t)value;
    }
}

static bool defines(const MtSymbols *symbols, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &symbols->entries[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(&symbols->names[symbol->st_name], name) == 0 &&
           !(symbols->versions && symbols->versions[index] & HIDDEN_VERSION);
}

/* The table is the count of buckets, the first symbol that is hashed, the words of a Bloom filter,
 * its shift, and then the filter, the buckets and the chains. A chain ends in an odd word. */
static uint32_t search_gnu_hash(const MtSymbols *symbols, const char *name)
{
    const uint32_t *table = symbols->gnu_hash;
    uint32_t hash = mt_elf_gnu_hash(name);
    const uint32_t *buckets = &table[4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table)];
    uint32_t index = table[0] ? buckets[hash % table[0]] : 0;
    while (index) {
        uint32_t link = buckets[table[0] + index - table[1]];
        if ((link ^ hash) <= 1 && defines(symbols, index, name))
            break;
        index = link & 1 ? 0 : index + 1;
    }
    return index;
}

/* The table is the count of buckets, that of symbols, the buckets and the chains. */
static uint32_t search_hash(const MtSymbols *symbols, const char *name)
{
    const uint32_t *table = symbols->hash;
    uint32_t index = table[0] ? table[2 + mt_elf_hash(name) % table[0]] : 0;
    while (index && !defines(symbols, index, name))
        index = table[2 + table[0] + index];
    return index;
}

/* Returns 0 if there is no such symbol. */
static uint32_t search(const MtSymbols *symbols, const char *name)
{
    if (!symbols->entries || !symbols->names)
        return 0;
    if (symbols->gnu_hash)
        return search_gnu_hash(symbols, name);
    if (symbols->hash)
        return search_hash(symbols, name);
    /* A MIPS file may have only a third kind of table, which is too rare to be worth its code. */
    for (uint32_t index = 1; index < symbols->count; index++) {
        if (defines(symbols, index, name))
            return index;
    }
    return 0;
}

ElfW(Sym) * mt_symbols_find(const MtSymbols *symbols, const char *name)
{
    uint32_t index = search(symbols, name);
    return index && ELF32_ST_TYPE(symbols->entries[index].st_info) == STT_FUNC
               ? &symbols->entries[index]
               : NULL;
}

void *mt_symbols_resolve(const MtSymbols *symbols, const char *name)
{
    uint32_t index = search(symbols, name);
    if (!index)
        return NULL;
    const ElfW(Sym) *symbol = &symbols->entries[index];
    void *address = (void *)(symbols->elf->bias + symbol->st_value);
    return ELF32_ST_TYPE(symbol->st_info) == INDIRECT_FUNCTION
               ? ((void *(*)(unsigned long))address)(mt_libc.capabilities)
               : address;
}

static int access_at(const MtLoadedElf *elf, const void *address)
{
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&elf->table, PT_LOAD, &next, &load);) {
        if ((uintptr_t)address - elf->bias - (uintptr_t)load.p_vaddr < load.p_memsz)
            return PROT_READ | (load.p_flags & PF_W ? PROT_WRITE : 0) |
                   (load.p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_READ;
}

bool mt_symbols_redirect(const MtSymbols *symbols, ElfW(Sym) * symbol, const void *replacement)
{
    /* The page may also hold code that is running, so it keeps the access that it has. */
    int access = access_at(symbols->elf, symbol);
    uintptr_t page = (uintptr_t)&symbol->st_value & -mt_page_bytes;
    if (mt_syscall(SYS_mprotect, page, mt_page_bytes, access | PROT_WRITE) != 0)
        return false;
    symbol->st_value = (uintptr_t)replacement - symbols->elf->bias;
    mt_syscall(SYS_mprotect, page, mt_page_bytes, access);
    return true;
}
