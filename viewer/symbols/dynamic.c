#include "viewer/symbols/dynamic.h"

typedef struct {
    guint64 symbols, names, names_bytes, versions, hash, gnu_hash, mips_symbol_count;
} Tags;

/* Reads `count` items at a virtual address. G_MAXUINT64 takes the rest of the segment. */
static Elf_Data *read_at(const MvElfFile *file, guint64 address, Elf_Type type, guint64 count)
{
    gsize item_bytes = gelf_fsize(file->elf, type, 1, EV_CURRENT);
    for (guint i = 0; address && i < file->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(file->loads, GElf_Phdr, i);
        guint64 skip = address - load->p_vaddr;
        if (address < load->p_vaddr || skip >= load->p_filesz)
            continue;
        guint64 available = (load->p_filesz - skip) / item_bytes;
        if (count == G_MAXUINT64)
            count = available;
        if (count > available)
            return NULL;
        return elf_getdata_rawchunk(file->elf, (gint64)(load->p_offset + skip), count * item_bytes,
                                    type);
    }
    return NULL;
}

static void read_tags(const MvElfFile *file, Elf_Data *dynamic, Tags *tags)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
        guint64 value = entry.d_un.d_val;
        if (entry.d_tag == DT_SYMTAB)
            tags->symbols = value;
        else if (entry.d_tag == DT_STRTAB)
            tags->names = value;
        else if (entry.d_tag == DT_STRSZ)
            tags->names_bytes = value;
        else if (entry.d_tag == DT_VERSYM)
            tags->versions = value;
        else if (entry.d_tag == DT_HASH)
            tags->hash = value;
        else if (entry.d_tag == DT_GNU_HASH)
            tags->gnu_hash = value;
        else if (entry.d_tag == DT_MIPS_SYMTABNO && file->header.e_machine == EM_MIPS)
            tags->mips_symbol_count = value;
    }
}

/* The table does not state its size. The last symbol ends the chain that starts latest. */
static guint64 count_from_gnu_hash(const MvElfFile *file, guint64 address)
{
    const Elf_Data *table = read_at(file, address, ELF_T_WORD, G_MAXUINT64);
    guint64 word_count = table ? table->d_size / sizeof(guint32) : 0;
    if (word_count < 4)
        return 0;
    const guint32 *words = table->d_buf;
    guint64 first_hashed = words[1];
    guint64 buckets = 4 + (guint64)words[2] * (gelf_getclass(file->elf) == ELFCLASS64 ? 2 : 1);
    guint64 chains = buckets + words[0];
    if (chains > word_count)
        return 0;
    guint64 last = 0;
    for (guint64 i = buckets; i < chains; i++)
        last = MAX(last, words[i]);
    if (last < first_hashed)
        return first_hashed;
    for (; chains + last - first_hashed < word_count; last++) {
        if (words[chains + last - first_hashed] & 1)
            return last + 1;
    }
    return 0;
}

static guint64 count_symbols(const MvElfFile *file, const Tags *tags)
{
    if (tags->mips_symbol_count)
        return tags->mips_symbol_count;
    const Elf_Data *hash = read_at(file, tags->hash, ELF_T_WORD, 2);
    return hash ? ((const guint32 *)hash->d_buf)[1] : count_from_gnu_hash(file, tags->gnu_hash);
}

gboolean mv_dynamic_find_symbols(const MvElfFile *file, MvSymbolData *out)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_DYNAMIC)
            continue;
        Elf_Data *dynamic =
            elf_getdata_rawchunk(file->elf, (gint64)segment.p_offset, segment.p_filesz, ELF_T_DYN);
        Tags tags = { 0 };
        read_tags(file, dynamic, &tags);
        guint64 count = count_symbols(file, &tags);
        out->symbols = read_at(file, tags.symbols, ELF_T_SYM, count);
        out->names = read_at(file, tags.names, ELF_T_BYTE, tags.names_bytes);
        out->versions = read_at(file, tags.versions, ELF_T_HALF, count);
        return count > 0 && out->symbols && out->names;
    }
    return TRUE;
}
