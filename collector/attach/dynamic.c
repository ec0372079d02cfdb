#include "collector/attach/dynamic.h"

#include "common/elf/hashes.h"

#include <string.h>

enum { MAX_ENTRIES = 4096, MAX_CHAIN_STEPS = 1 << 12, MAX_SYMBOLS = 1 << 20 };
enum { MAX_TABLE_BYTES = 64 << 20, HIDDEN_VERSION = 0x8000, PACKED_BYTES = 35, PACKED = 36 };
enum { WITHOUT_ADDENDS, WITH_ADDENDS, FOR_CALLS };

static bool read_at(const MtDynamic *file, uintptr_t address, void *out, size_t size)
{
    return file->read(file->context, out, size, address);
}

/* 0 if it cannot be read. */
static uint32_t word32_at(const MtDynamic *file, uintptr_t table, uintptr_t index)
{
    uint32_t word;
    return read_at(file, table + index * sizeof word, &word, sizeof word) ? word : 0;
}

static void take_entry(MtDynamic *file, const ElfW(Dyn) * entry)
{
    /* glibc adds the bias to some entries in place. musl never does. */
    uintptr_t value = entry->d_un.d_val;
    uintptr_t address = value < file->bias ? value + file->bias : value;
    const struct {
        long tag;
        uintptr_t *field;
        uintptr_t value;
    } rows[] = {
        { DT_SYMTAB, &file->symbols, address },
        { DT_STRTAB, &file->names, address },
        { DT_HASH, &file->hash, address },
        { DT_GNU_HASH, &file->gnu_hash, address },
        { DT_VERSYM, &file->versions, address },
        { DT_REL, &file->tables[WITHOUT_ADDENDS].address, address },
        { DT_RELSZ, &file->tables[WITHOUT_ADDENDS].bytes, value },
        { DT_RELA, &file->tables[WITH_ADDENDS].address, address },
        { DT_RELASZ, &file->tables[WITH_ADDENDS].bytes, value },
        { DT_JMPREL, &file->tables[FOR_CALLS].address, address },
        { DT_PLTRELSZ, &file->tables[FOR_CALLS].bytes, value },
        { PACKED, &file->packed.address, address },
        { PACKED_BYTES, &file->packed.bytes, value },
        { DT_FINI_ARRAY, &file->destructors, address },
#ifdef __mips__
        { DT_PLTGOT, &file->got, address },
        { DT_MIPS_LOCAL_GOTNO, &file->local_slots, value },
        { DT_MIPS_GOTSYM, &file->first_got_symbol, value },
        { DT_MIPS_SYMTABNO, &file->symbol_count, value },
#endif
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].tag == entry->d_tag)
            *rows[i].field = rows[i].value;
    }
}

bool mt_dynamic_open(MtElfReader *read, void *context, uintptr_t bias, uintptr_t address,
                     MtDynamic *out)
{
    *out = (MtDynamic){ .read = read, .context = context, .bias = bias };
    out->tables[WITH_ADDENDS].has_addends = true;
    bool has_destructors = false;
    ElfW(Dyn) entry;
    for (unsigned i = 0; i < MAX_ENTRIES && read_at(out, address, &entry, sizeof entry);
         i++, address += sizeof entry) {
        take_entry(out, &entry);
        if (entry.d_tag == DT_PLTREL)
            out->tables[FOR_CALLS].has_addends = entry.d_un.d_val == DT_RELA;
        else if (entry.d_tag == DT_FINI)
            out->finish_entry = address + offsetof(ElfW(Dyn), d_un);
        else if (entry.d_tag == DT_FINI_ARRAYSZ)
            has_destructors = entry.d_un.d_val;
        if (entry.d_tag == DT_NULL) {
            out->destructors = has_destructors ? out->destructors : 0;
            return out->symbols && out->names && out->symbol_count <= MAX_SYMBOLS &&
                   out->local_slots <= MAX_SYMBOLS;
        }
    }
    return false;
}

bool mt_dynamic_symbol(const MtDynamic *file, uint32_t index, ElfW(Sym) * out,
                       char name[MT_MAX_SYMBOL_NAME_BYTES])
{
    if (!read_at(file, file->symbols + index * sizeof *out, out, sizeof *out))
        return false;
    /* The last name can end where the memory does. */
    for (size_t i = 0; i < MT_MAX_SYMBOL_NAME_BYTES; i++) {
        if (!read_at(file, file->names + out->st_name + i, &name[i], 1))
            return false;
        if (!name[i])
            return true;
    }
    return false;
}

typedef struct {
    const MtDynamic *file;
    const char *name;
    uint32_t after; /* The entry that an earlier search has found, or 0. */
    bool takes_old; /* Also those of an older version. */
    ElfW(Sym) * out;
} Search;

static bool defines(const Search *search, uint32_t index)
{
    const MtDynamic *file = search->file;
    char name[MT_MAX_SYMBOL_NAME_BYTES];
    uint16_t version = 0;
    if (file->versions && !search->takes_old)
        read_at(file, file->versions + index * sizeof version, &version, sizeof version);
    return !(version & HIDDEN_VERSION) && mt_dynamic_symbol(file, index, search->out, name) &&
           search->out->st_shndx != SHN_UNDEF && strcmp(name, search->name) == 0;
}

/* Whether this entry is the one. Those up to the one that was found before are passed over. */
static bool ends_search(Search *search, uint32_t index)
{
    bool is_past = !search->after;
    search->after = index == search->after ? 0 : search->after;
    return is_past && defines(search, index);
}

typedef struct {
    uint32_t bucket_count;
    uintptr_t buckets;
    uintptr_t links; /* By the symbol's index. */
} GnuTable;

static GnuTable open_gnu_table(const MtDynamic *file)
{
    uint32_t header[4] = { 0 };
    if (!read_at(file, file->gnu_hash, header, sizeof header) || header[0] > MAX_SYMBOLS)
        return (GnuTable){ 0 };
    uintptr_t buckets = file->gnu_hash + sizeof header + header[2] * sizeof(ElfW(Addr));
    return (GnuTable){ header[0], buckets,
                       buckets + ((uintptr_t)header[0] - header[1]) * sizeof *header };
}

static uint32_t search_gnu_hash(Search *search)
{
    const MtDynamic *file = search->file;
    const GnuTable table = open_gnu_table(file);
    uint32_t hash = mt_elf_gnu_hash(search->name);
    uint32_t index =
        table.bucket_count ? word32_at(file, table.buckets, hash % table.bucket_count) : 0;
    for (unsigned steps = 0; index && steps < MAX_CHAIN_STEPS; steps++, index++) {
        uint32_t link = word32_at(file, table.links, index);
        if ((link ^ hash) <= 1 && ends_search(search, index))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static uint32_t search_hash(Search *search)
{
    const MtDynamic *file = search->file;
    uint32_t bucket_count = word32_at(file, file->hash, 0);
    uint32_t index = bucket_count
                         ? word32_at(file, file->hash, 2 + mt_elf_hash(search->name) % bucket_count)
                         : 0;
    for (unsigned steps = 0; index && steps < MAX_CHAIN_STEPS; steps++) {
        if (ends_search(search, index))
            return index;
        index = word32_at(file, file->hash, 2 + (uintptr_t)bucket_count + index);
    }
    return 0;
}

static uint32_t find(Search *search)
{
    const MtDynamic *file = search->file;
    if (file->gnu_hash)
        return search_gnu_hash(search);
    if (file->hash)
        return search_hash(search);
    /* A MIPS file may have only a third kind of table. */
    for (uint32_t index = 1; index < file->symbol_count; index++) {
        if (ends_search(search, index))
            return index;
    }
    return 0;
}

uint32_t mt_dynamic_find(const MtDynamic *file, const char *name, ElfW(Sym) * out)
{
    return find(&(Search){ file, name, .out = out });
}

uint32_t mt_dynamic_find_version(const MtDynamic *file, const char *name, uint32_t after,
                                 ElfW(Sym) * out)
{
    return find(&(Search){ file, name, after, true, out });
}

/* The last symbol ends the chain that starts last. */
static uint32_t count_gnu_symbols(const MtDynamic *file)
{
    const GnuTable table = open_gnu_table(file);
    uint32_t last = 0;
    for (uint32_t i = 0; i < table.bucket_count; i++) {
        uint32_t first = word32_at(file, table.buckets, i);
        last = first > last ? first : last;
    }
    for (unsigned steps = 0; last && steps < MAX_CHAIN_STEPS; steps++, last++) {
        if (word32_at(file, table.links, last) & 1)
            return last + 1;
    }
    return 0;
}

uint32_t mt_dynamic_count_symbols(const MtDynamic *file)
{
    uint32_t count = file->hash       ? word32_at(file, file->hash, 1)
                     : file->gnu_hash ? count_gnu_symbols(file)
                                      : (uint32_t)file->symbol_count;
    return count <= MAX_SYMBOLS ? count : 0;
}

static MtRelocation decode(const MtDynamic *file, const ElfW(Rela) * entry, bool has_addend)
{
    MtRelocation relocation = { .place = file->bias + entry->r_offset,
                                .has_addend = has_addend,
                                .addend = (uintptr_t)entry->r_addend };
#if defined(__mips__) && defined(__LP64__)
    /* A symbol of 32 bits and four bytes, of which the last is the type to apply first. */
    memcpy(&relocation.symbol, &entry->r_info, sizeof relocation.symbol);
    relocation.type = ((const uint8_t *)&entry->r_info)[7];
#elif defined(__LP64__)
    relocation.symbol = (uint32_t)ELF64_R_SYM(entry->r_info);
    relocation.type = (uint32_t)ELF64_R_TYPE(entry->r_info);
#else
    relocation.symbol = ELF32_R_SYM(entry->r_info);
    relocation.type = ELF32_R_TYPE(entry->r_info);
#endif
    return relocation;
}

static bool visit_table(const MtDynamic *file, const MtRelocationTable *table,
                        MtRelocationVisitor *visit, void *context)
{
    size_t step = table->has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0; at + step <= table->bytes; at += step) {
        ElfW(Rela) entry = { 0 };
        if (at >= MAX_TABLE_BYTES || !read_at(file, table->address + at, &entry, step))
            return false;
        const MtRelocation relocation = decode(file, &entry, table->has_addends);
        if (!visit(context, &relocation))
            return false;
    }
    return true;
}

/* An even word is a place. An odd one has a bit for each of the words that follow the last place.
 */
static bool visit_packed(const MtDynamic *file, MtRelocationVisitor *visit, void *context)
{
    uintptr_t next = 0, word;
    for (size_t at = 0; at + sizeof word <= file->packed.bytes; at += sizeof word) {
        if (at >= MAX_TABLE_BYTES || !read_at(file, file->packed.address + at, &word, sizeof word))
            return false;
        unsigned count = word & 1 ? 8 * sizeof word - 1 : 1;
        uintptr_t bits = word & 1 ? word >> 1 : 1;
        next = word & 1 ? next : file->bias + word;
        for (unsigned i = 0; i < count; i++, next += sizeof word) {
            if (bits >> i & 1 &&
                !visit(context, &(MtRelocation){ .place = next, .type = MT_RELOCATION_ADD_BIAS }))
                return false;
        }
    }
    return true;
}

static bool visit_got(const MtDynamic *file, MtRelocationVisitor *visit, void *context)
{
    MtRelocation slot = { .place = file->got, .type = MT_RELOCATION_ADD_BIAS };
    for (uintptr_t i = 0; i < file->local_slots; i++, slot.place += sizeof(uintptr_t)) {
        if (!visit(context, &slot))
            return false;
    }
    slot.type = MT_RELOCATION_GOT_SYMBOL;
    for (uintptr_t i = file->first_got_symbol; i < file->symbol_count; i++) {
        slot.symbol = (uint32_t)i;
        if (!visit(context, &slot))
            return false;
        slot.place += sizeof(uintptr_t);
    }
    return true;
}

bool mt_dynamic_visit_relocations(const MtDynamic *file, MtRelocationVisitor *visit, void *context)
{
    for (size_t i = 0; i < sizeof file->tables / sizeof *file->tables; i++) {
        if (!visit_table(file, &file->tables[i], visit, context))
            return false;
    }
    return visit_packed(file, visit, context) && visit_got(file, visit, context);
}
