#include "viewer/symbols/symbol-table.h"

#include "viewer/symbols/compression.h"
#include "viewer/symbols/dynamic.h"
#include "viewer/symbols/range-map.h"

#define VERSION_HIDDEN 0x8000
#define MIPS_COMPACT 0x80 /* In st_other, for both MIPS16 and microMIPS. */

struct MvSymbolTable {
    GArray *symbols;
    MvRangeMap ranges;
    MvRangeMap labels; /* From assembly, for code that is in no function. */
    MvRangeMap objects;
    GPtrArray *embedded; /* MvElfFile, from MiniDebugInfo. */
    MvSymbolLevel level;
};

MvSymbolTable *mv_symbol_table_new(void)
{
    MvSymbolTable *self = g_new0(MvSymbolTable, 1);
    self->symbols = g_array_new(FALSE, FALSE, sizeof(MvSymbol));
    self->embedded = g_ptr_array_new_with_free_func((GDestroyNotify)mv_elf_file_free);
    return self;
}

void mv_symbol_table_free(MvSymbolTable *self)
{
    mv_range_map_clear(&self->ranges);
    mv_range_map_clear(&self->labels);
    mv_range_map_clear(&self->objects);
    g_array_unref(self->symbols);
    g_ptr_array_unref(self->embedded);
    g_free(self);
}

static void insert(MvSymbolTable *self, MvRangeMap *map, const MvSymbol *symbol, guint64 end)
{
    mv_range_map_add(map, symbol->start, end, self->symbols->len);
    g_array_append_vals(self->symbols, symbol, 1);
    if (map != &self->objects)
        self->level =
            MAX(self->level, symbol->is_public ? MV_SYMBOLS_EXPORTED : MV_SYMBOLS_FUNCTIONS);
}

static gboolean is_function(const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && entry->st_shndx != SHN_UNDEF;
}

static gboolean is_object(const GElf_Sym *entry)
{
    return GELF_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_shndx != SHN_UNDEF &&
           entry->st_size;
}

static gboolean is_label(const MvElfFile *file, const GElf_Sym *entry)
{
    GElf_Shdr header;
    return GELF_ST_TYPE(entry->st_info) == STT_NOTYPE &&
           gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &header) &&
           (header.sh_flags & SHF_EXECINSTR) && entry->st_value >= header.sh_addr;
}

static gboolean is_obsolete(const MvSymbolData *data, int index, const char *name)
{
    GElf_Versym version;
    if (data->versions && gelf_getversym(data->versions, index, &version))
        return (version & VERSION_HIDDEN) != 0;
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

static gboolean is_compact(const MvElfFile *file, const GElf_Sym *entry)
{
    return (mv_elf_file_has_mode_bit(file) && (entry->st_value & 1)) ||
           (file->header.e_machine == EM_MIPS && (entry->st_other & MIPS_COMPACT));
}

static guint64 section_end(const MvElfFile *file, const GElf_Sym *entry)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &header))
        return 0;
    return header.sh_addr + header.sh_size;
}

/* Assembly often leaves sizes out. Such a function may reach up to the next one, but only in a
 * table that lists the static functions too: elsewhere it would swallow them. */
static gboolean add_symbols(MvSymbolTable *self, const MvElfFile *file, const MvSymbolData *data,
                            gboolean is_complete)
{
    if (!data->symbols || !data->names)
        return FALSE;
    const char *names = data->names->d_buf;
    const char *last_nul = names ? memrchr(names, '\0', data->names->d_size) : NULL;
    guint64 address_mask = mv_elf_file_has_mode_bit(file) ? ~(guint64)1 : G_MAXUINT64;
    gboolean is_sound = TRUE;
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data->symbols, i, &entry); i++) {
        if (!is_function(&entry) && !is_object(&entry) && !(is_complete && is_label(file, &entry)))
            continue;
        if (!last_nul || entry.st_name > (gsize)(last_nul - names)) {
            is_sound = FALSE;
            continue;
        }
        MvSymbol symbol = {
            .name = names + entry.st_name,
            .start = entry.st_value & address_mask,
            .is_public = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
            .is_obsolete = is_obsolete(data, i, names + entry.st_name),
            .bytes = entry.st_size,
            .is_compact = is_compact(file, &entry),
        };
        /* ARM's mapping symbols, such as $t, and local labels are no names. */
        if (!*symbol.name || (!is_function(&entry) && strchr("$.", *symbol.name)))
            continue;
        if (is_object(&entry)) {
            symbol.start = entry.st_value;
            insert(self, &self->objects, &symbol, symbol.start + symbol.bytes);
        } else if (symbol.bytes || is_complete) {
            insert(self, is_function(&entry) ? &self->ranges : &self->labels, &symbol,
                   symbol.bytes ? symbol.start + symbol.bytes : section_end(file, &entry));
        }
    }
    return is_sound;
}

/* `strip --discard-all` keeps a table but drops its static functions. */
static gboolean lists_static_functions(Elf_Data *symbols)
{
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(symbols, i, &entry); i++) {
        if (is_function(&entry) && GELF_ST_BIND(entry.st_info) == STB_LOCAL)
            return TRUE;
    }
    return FALSE;
}

static gboolean add_sections(MvSymbolTable *self, const MvElfFile *file)
{
    gboolean is_sound = TRUE;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return FALSE;
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
            continue;
        MvSymbolData data = {
            .symbols = elf_getdata(section, NULL),
            .names = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL),
        };
        if (header.sh_type == SHT_DYNSYM)
            data.versions = elf_getdata(mv_elf_file_section(file, ".gnu.version"), NULL);
        is_sound &=
            add_symbols(self, file, &data,
                        header.sh_type == SHT_SYMTAB && lists_static_functions(data.symbols));
    }
    return is_sound;
}

static gboolean add_mini_debuginfo(MvSymbolTable *self, const MvElfFile *file)
{
    Elf_Scn *section = mv_elf_file_section(file, ".gnu_debugdata");
    if (!section)
        return TRUE;
    MvElfFile *embedded = mv_decompress_mini_debuginfo(section);
    if (!embedded)
        return FALSE;
    g_ptr_array_add(self->embedded, embedded);
    return add_sections(self, embedded);
}

gboolean mv_symbol_table_add(MvSymbolTable *self, const MvElfFile *file)
{
    if (elf_nextscn(file->elf, NULL)) {
        gboolean is_sound = add_sections(self, file);
        return add_mini_debuginfo(self, file) && is_sound;
    }
    MvSymbolData data = { 0 };
    if (!mv_dynamic_find_symbols(file, &data))
        return FALSE;
    return !data.symbols || add_symbols(self, file, &data, FALSE);
}

MvSymbolLevel mv_symbol_table_level(const MvSymbolTable *self)
{
    return self->level;
}

/* Among aliases, the name that callers write: malloc and not __libc_malloc, free and not cfree. */
static gboolean is_better_name(const MvSymbol *a, const MvSymbol *b)
{
    if (!a->bytes != !b->bytes)
        return a->bytes > 0;
    if (a->is_public != b->is_public)
        return a->is_public;
    if (a->is_obsolete != b->is_obsolete)
        return b->is_obsolete;
    gsize a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    gsize a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

static const MvSymbol *find_in(MvSymbolTable *self, MvRangeMap *map, guint64 address)
{
    const MvSymbol *best = NULL;
    for (const MvAddressRange *range = mv_range_map_first(map, address);
         range && (!best || range->start == best->start);
         range = mv_range_map_next(map, range, address)) {
        const MvSymbol *symbol = &g_array_index(self->symbols, MvSymbol, range->value);
        if (!best || is_better_name(symbol, best))
            best = symbol;
    }
    return best;
}

const MvSymbol *mv_symbol_table_find(MvSymbolTable *self, guint64 address)
{
    guint64 latest = mv_range_map_latest_start(&self->ranges, address);
    const MvSymbol *function = find_in(self, &self->ranges, address);
    if (function && (function->bytes || function->start == latest))
        return function;
    const MvSymbol *label = find_in(self, &self->labels, address);
    if (!label || label->start <= latest)
        return NULL;
    function = find_in(self, &self->ranges, label->start);
    return function && function->bytes ? NULL : label;
}

const MvSymbol *mv_symbol_table_find_before(MvSymbolTable *self, guint64 address)
{
    return find_in(self, &self->ranges, mv_range_map_latest_start(&self->ranges, address));
}

const MvSymbol *mv_symbol_table_find_object(MvSymbolTable *self, guint64 address)
{
    return find_in(self, &self->objects, address);
}

gboolean mv_symbol_table_has_start_in(MvSymbolTable *self, guint64 first, guint64 last)
{
    return mv_range_map_latest_start(&self->ranges, last) >= first;
}

guint64 mv_symbol_find_address(const MvElfFile *file, const char *name)
{
    Elf_Scn *section = mv_elf_file_section(file, ".symtab");
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Sym entry;
    for (int i = 0; gelf_getshdr(section, &header) && gelf_getsym(symbols, i, &entry); i++) {
        if (g_strcmp0(elf_strptr(file->elf, header.sh_link, entry.st_name), name) == 0)
            return entry.st_value;
    }
    return 0;
}
