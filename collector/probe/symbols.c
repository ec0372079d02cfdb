#include "collector/probe/symbols.h"

#include <string.h>

/* An old or small elf.h may lack these. */
enum { TAG_GNU_HASH = 0x6ffffef5, TAG_MIPS_SYMBOL_COUNT = 0x70000011, TYPE_INDIRECT = 10 };
enum { MIPS_COMPRESSED = 0x80, HIDDEN_VERSION = 0x8000 };

static MtCursor part_of(MtCursor bytes, uint64_t offset, uint64_t size)
{
    mt_cursor_take(&bytes, offset);
    MtCursor part = mt_cursor_take(&bytes, size);
    return bytes.failed ? mt_cursor("", 0) : part;
}

/* Returns 0 outside `bytes`. */
static uint64_t number_at(const MtSymbolFile *file, MtCursor bytes, uint64_t offset, unsigned size)
{
    MtCursor part = part_of(bytes, offset, size);
    return mt_cursor_left(&part) ? mt_elf_number(part.next, size, file->header.table.big_endian)
                                 : 0;
}

#define FIELD_OF(file, bytes, type, name) \
    number_at(file, bytes, offsetof(type, name), sizeof((type *)0)->name)
#define FIELD(file, bytes, type, name)                                      \
    ((file)->header.table.is_64 ? FIELD_OF(file, bytes, Elf64_##type, name) \
                                : FIELD_OF(file, bytes, Elf32_##type, name))
#define SIZE_OF(file, type) \
    ((file)->header.table.is_64 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

static const char *name_at(MtCursor names, uint64_t offset)
{
    mt_cursor_take(&names, offset);
    size_t size = mt_cursor_left(&names);
    return size && memchr(names.next, 0, size) ? (const char *)names.next : "";
}

MtCursor mt_symbol_file_at(const MtSymbolFile *file, uint64_t address)
{
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&file->header.table, PT_LOAD, &next, &load);) {
        uint64_t inside = address - load.p_vaddr;
        if (inside < load.p_filesz)
            return part_of(file->bytes, load.p_offset + inside, load.p_filesz - inside);
    }
    return mt_cursor("", 0);
}

static uint64_t find_tag(const MtSymbolFile *file, MtCursor tags, uint64_t wanted)
{
    while (mt_cursor_left(&tags)) {
        MtCursor entry = mt_cursor_take(&tags, SIZE_OF(file, Dyn));
        uint64_t tag = FIELD(file, entry, Dyn, d_tag);
        if (tag == wanted)
            return FIELD(file, entry, Dyn, d_un);
        if (tag == DT_NULL)
            break;
    }
    return 0;
}

static MtCursor find_table(const MtSymbolFile *file, MtCursor tags, uint64_t tag)
{
    uint64_t address = find_tag(file, tags, tag);
    return address ? mt_symbol_file_at(file, address) : mt_cursor("", 0);
}

/* The last symbol ends the chain that starts latest. Returns 0 if no symbol is in a chain. */
static uint64_t count_by_gnu_hash(const MtSymbolFile *file, MtCursor hash)
{
    uint64_t first = number_at(file, hash, 4, 4);
    uint64_t buckets = 16 + number_at(file, hash, 8, 4) * SIZE_OF(file, Addr);
    uint64_t chains = buckets + 4 * number_at(file, hash, 0, 4);
    uint64_t last = 0;
    for (uint64_t at = buckets; at < chains && at < mt_cursor_left(&hash); at += 4) {
        uint64_t start = number_at(file, hash, at, 4);
        last = start > last ? start : last;
    }
    if (!last || last < first)
        return 0;
    for (uint64_t at = chains + 4 * (last - first);
         at < mt_cursor_left(&hash) && !(number_at(file, hash, at, 4) & 1); at += 4)
        last++;
    return last + 1;
}

static uint64_t count_dynamic_symbols(const MtSymbolFile *file, MtCursor tags)
{
    uint64_t count = number_at(file, find_table(file, tags, DT_HASH), 4, 4);
    if (!count && file->header.machine == EM_MIPS)
        count = (uint32_t)find_tag(file, tags, TAG_MIPS_SYMBOL_COUNT);
    if (!count)
        count = count_by_gnu_hash(file, find_table(file, tags, TAG_GNU_HASH));
    /* A file that exports nothing hashes nothing. GNU ld puts the names right after the symbols. */
    uint64_t symbols = find_tag(file, tags, DT_SYMTAB);
    uint64_t names = find_tag(file, tags, DT_STRTAB);
    if (!count && names > symbols)
        count = (names - symbols) / SIZE_OF(file, Sym);
    return count;
}

static void read_dynamic(MtSymbolFile *file)
{
    Elf64_Phdr segment;
    file->is_static =
        !mt_elf_next_segment(&file->header.table, PT_INTERP, &(unsigned){ 0 }, &segment);
    if (!mt_elf_next_segment(&file->header.table, PT_DYNAMIC, &(unsigned){ 0 }, &segment))
        return;
    MtCursor tags = part_of(file->bytes, segment.p_offset, segment.p_filesz);
    uint64_t count = count_dynamic_symbols(file, tags);
    /* A static position-independent program has a table too, with no symbol that has a name. */
    file->is_static &= find_tag(file, tags, DT_STRSZ) <= 1;
    file->init = find_tag(file, tags, DT_INIT);
    file->fini = find_tag(file, tags, DT_FINI);
    file->dynamic = (MtSymbolTable){
        part_of(find_table(file, tags, DT_SYMTAB), 0, count * SIZE_OF(file, Sym)),
        find_table(file, tags, DT_STRTAB),
        find_table(file, tags, DT_VERSYM),
    };
}

static MtCursor section_header(const MtSymbolFile *file, uint64_t index)
{
    uint64_t size = SIZE_OF(file, Shdr);
    return part_of(file->bytes, FIELD(file, file->bytes, Ehdr, e_shoff) + index * size, size);
}

static MtCursor section_bytes(const MtSymbolFile *file, uint64_t index)
{
    MtCursor header = section_header(file, index);
    return part_of(file->bytes, FIELD(file, header, Shdr, sh_offset),
                   FIELD(file, header, Shdr, sh_size));
}

static void read_sections(MtSymbolFile *file)
{
    MtCursor names = section_bytes(file, FIELD(file, file->bytes, Ehdr, e_shstrndx));
    for (uint64_t index = FIELD(file, file->bytes, Ehdr, e_shnum); index--;) {
        MtCursor header = section_header(file, index);
        const char *name = name_at(names, FIELD(file, header, Shdr, sh_name));
        file->is_go |= strstr(name, ".gopclntab") || strcmp(name, ".go.buildinfo") == 0;
        if (FIELD(file, header, Shdr, sh_type) == SHT_SYMTAB) {
            file->full.entries = section_bytes(file, index);
            file->full.names = section_bytes(file, FIELD(file, header, Shdr, sh_link));
        }
    }
}

bool mt_symbol_file_read(MtCursor bytes, MtSymbolFile *out)
{
    MtCursor none = mt_cursor("", 0);
    *out = (MtSymbolFile){ .bytes = bytes,
                           .dynamic = { none, none, none },
                           .full = { none, none, none } };
    if (!mt_elf_parse(bytes, &out->header) || !out->header.table.entries)
        return false;
    uint64_t type = FIELD(out, bytes, Ehdr, e_type);
    out->is_relocated = type == ET_DYN;
    read_dynamic(out);
    read_sections(out);
    return type == ET_DYN || type == ET_EXEC;
}

bool mt_symbol_file_next(const MtSymbolFile *file, size_t *next, MtSymbol *out)
{
    size_t size = SIZE_OF(file, Sym);
    size_t dynamic_count = mt_cursor_left(&file->dynamic.entries) / size;
    const MtSymbolTable *table = *next < dynamic_count ? &file->dynamic : &file->full;
    size_t index = *next < dynamic_count ? *next : *next - dynamic_count;
    MtCursor entry = part_of(table->entries, (uint64_t)index * size, size);
    if (!mt_cursor_left(&entry))
        return false;
    ++*next;
    unsigned type = ELF32_ST_TYPE(FIELD(file, entry, Sym, st_info));
    bool is_compressed =
        file->header.machine == EM_MIPS && FIELD(file, entry, Sym, st_other) & MIPS_COMPRESSED;
    *out = (MtSymbol){
        .name = name_at(table->names, FIELD(file, entry, Sym, st_name)),
        .address = FIELD(file, entry, Sym, st_value) | is_compressed,
        .size = FIELD(file, entry, Sym, st_size),
        .is_defined = FIELD(file, entry, Sym, st_shndx) != SHN_UNDEF,
        .is_function = type == STT_FUNC || type == TYPE_INDIRECT,
        .is_indirect = type == TYPE_INDIRECT,
        .is_old_version = number_at(file, table->versions, 2 * (uint64_t)index, 2) & HIDDEN_VERSION,
    };
    return true;
}
