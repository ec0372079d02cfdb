#include "viewer/symbols/debug-info.h"

#include "viewer/symbols/compression.h"
#include "viewer/symbols/die-names.h"
#include "viewer/symbols/line-table.h"
#include "viewer/symbols/scopes.h"
#include "viewer/symbols/split-dwarf.h"

#include "viewer/variables/variables.h"
#include <dwarf.h>
#include <glib/gi18n.h>

typedef struct {
    Dwarf_Die die;
    Dwarf_Die entries; /* The same, unless the unit is split. */
    /* Both are NULL until the unit is read. */
    MvScopes *scopes;
    MvLineTable *lines;
} Unit;

struct MvDebugInfo {
    Dwarf *dwarf;
    Dwarf *supplement;
    MvNames *names;
    MvDieNames *die_names;
    MvRangeMap code; /* The executable sections. */
    MvLineSections line_sections;
    GArray *units;
    MvRangeMap unit_ranges;
    MvVariables *variables;  /* Both are NULL until they are needed. */
    GHashTable *file_tables; /* MvLineTable, by Dwarf_CU. */
};

static gboolean is_needed(const char *kind)
{
    static const char *const kinds[] = { "info", "abbrev", "str",    "str_offsets", "line_str",
                                         "line", "addr",   "ranges", "rnglists",    NULL };
    return g_strv_contains(kinds, kind);
}

/* libdw reads and inflates every debug section that it knows, so those of no use are hidden. */
static gboolean prepare_section(MvElfFile *file, Elf_Scn *section, size_t names)
{
    GElf_Shdr header;
    const char *name =
        gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
    if (!name || !(g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_")))
        return TRUE;
    if (is_needed(strchr(name, '_') + 1))
        return mv_decompress_section(file, section) && elf_getdata(section, NULL);
    header.sh_type = SHT_NOBITS;
    return gelf_update_shdr(section, &header);
}

static Dwarf *open_dwarf(MvElfFile *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!prepare_section(file, section, names))
            return NULL;
    }
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* When programs share only strings, dwz writes a file that libdw 0.188 rejects as having no DWARF.
 * To get round that, our copy relabels the note section, which has been read by now, as a DWARF
 * section that we never read. */
static Dwarf *open_supplement(MvElfFile *file)
{
    static const char stand_in[] = ".debug_frame";
    Elf_Scn *note = mv_elf_file_section(file, ".note.gnu.build-id");
    Dwarf *dwarf = open_dwarf(file);
    GElf_Shdr header;
    size_t names;
    if (dwarf || mv_elf_file_has_dwarf(file) || !gelf_getshdr(note, &header) ||
        elf_getshdrstrndx(file->elf, &names) != 0)
        return dwarf;
    memcpy(elf_strptr(file->elf, names, header.sh_name), stand_in, sizeof stand_in);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static void find_code(MvDebugInfo *self, const MvElfFile *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            mv_range_map_add(&self->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
    }
}

/* Call this once libdw has inflated the old kind of compressed section. */
static MtCursor section_bytes(const MvElfFile *file, const char *name, const char *old_name)
{
    Elf_Scn *section = mv_elf_file_section(file, name);
    const Elf_Data *data =
        elf_getdata(section ? section : mv_elf_file_section(file, old_name), NULL);
    return data && data->d_buf ? mt_cursor(data->d_buf, data->d_size) : mt_cursor(NULL, 0);
}

static MvLineSections find_line_sections(const MvElfFile *file)
{
    return (MvLineSections){
        .lines = section_bytes(file, ".debug_line", ".zdebug_line"),
        .line_strings = section_bytes(file, ".debug_line_str", ".zdebug_line_str"),
        .strings = section_bytes(file, ".debug_str", ".zdebug_str"),
        .is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB,
    };
}

static guint64 number_of(Dwarf_Die *die, unsigned name, guint64 fallback)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : fallback;
}

static gboolean has_damaged_lines(MvDebugInfo *self, Dwarf_Die *unit)
{
    if (!dwarf_hasattr(unit, DW_AT_stmt_list))
        return FALSE;
    MvLineHeader header;
    guint64 offset = number_of(unit, DW_AT_stmt_list, G_MAXUINT64);
    gboolean is_sound = mv_line_header_read(&self->line_sections, offset, NULL, &header);
    mv_line_header_clear(&header);
    return !is_sound;
}

/* From the units themselves, because clang writes no .debug_aranges. Returns a problem or NULL. */
static char *find_units(MvDebugInfo *self, const MvElfFile *file)
{
    const char *missing = NULL;
    Dwarf_CU *handle = NULL;
    Unit unit = { 0 };
    gboolean is_damaged = FALSE;
    int status;
    while ((status = dwarf_get_units(self->dwarf, handle, &handle, NULL, NULL, &unit.die, NULL)) ==
           0) {
        if (!unit.die.addr || dwarf_tag(&unit.die) == DW_TAG_invalid)
            break;
        if (!mv_die_add_ranges(&unit.die, &self->code, self->units->len, &self->unit_ranges))
            continue;
        is_damaged |= has_damaged_lines(self, &unit.die);
        const char *split_name = mv_split_dwarf_name(&unit.die);
        unit.entries = unit.die;
        if (split_name && !mv_split_dwarf_open(file->path, &unit.die, &unit.entries))
            missing = split_name;
        g_array_append_val(self->units, unit);
    }
    if (status != 1 || is_damaged)
        return g_strdup(_("is damaged: some of its debug information cannot be read"));
    if (missing)
        return g_strdup_printf(_("gives no inlined frames without its own “%s”"), missing);
    return NULL;
}

MvDebugInfo *mv_debug_info_new(MvElfFile *file, MvElfFile *supplement, MvNames *names,
                               char **problem)
{
    /* Left to itself, libdw would take whatever is at the link's path, unverified. */
    if (!supplement && (mv_elf_file_section(file, ".gnu_debugaltlink") ||
                        mv_elf_file_section(file, ".debug_sup"))) {
        *problem = g_strdup(_("gives no lines without the file that dwz split from it"));
        return NULL;
    }
    MvDebugInfo *self = g_new0(MvDebugInfo, 1);
    self->names = names;
    self->die_names = mv_die_names_new(names);
    self->units = g_array_new(FALSE, FALSE, sizeof(Unit));
    self->dwarf = open_dwarf(file);
    self->supplement = supplement ? open_supplement(supplement) : NULL;
    if (!self->dwarf || (supplement && !self->supplement)) {
        *problem = g_strdup(_("is damaged: its debug information cannot be read"));
        mv_debug_info_free(self);
        return NULL;
    }
    if (supplement)
        dwarf_setalt(self->dwarf, self->supplement);
    find_code(self, file);
    self->line_sections = find_line_sections(file);
    *problem = find_units(self, file);
    return self;
}

void mv_debug_info_free(MvDebugInfo *self)
{
    if (!self)
        return;
    for (guint i = 0; i < self->units->len; i++) {
        mv_scopes_free(g_array_index(self->units, Unit, i).scopes);
        mv_line_table_free(g_array_index(self->units, Unit, i).lines);
    }
    g_array_unref(self->units);
    mv_variables_free(self->variables);
    g_clear_pointer(&self->file_tables, g_hash_table_unref);
    mv_range_map_clear(&self->unit_ranges);
    mv_range_map_clear(&self->code);
    mv_die_names_free(self->die_names);
    dwarf_end(self->dwarf);
    dwarf_end(self->supplement);
    g_free(self);
}

static void read_unit(MvDebugInfo *self, Unit *unit)
{
    unit->scopes = mv_scopes_new(&unit->entries, &self->code);
    unit->lines =
        mv_line_table_new(&self->line_sections, number_of(&unit->die, DW_AT_stmt_list, G_MAXUINT64),
                          mv_die_string(&unit->die, DW_AT_comp_dir), &self->code, self->names);
}

/* Every unit that has a copy of an inline function may claim it; the linker kept the first. */
static Unit *find_unit(MvDebugInfo *self, guint64 address)
{
    guint first = G_MAXUINT;
    for (const MvAddressRange *range = mv_range_map_first(&self->unit_ranges, address); range;
         range = mv_range_map_next(&self->unit_ranges, range, address))
        first = MIN(first, range->value);
    if (first == G_MAXUINT)
        return NULL;
    Unit *unit = &g_array_index(self->units, Unit, first);
    if (!unit->scopes)
        read_unit(self, unit);
    return unit;
}

static MvLocation call_of(Unit *unit, MvScope *inlined)
{
    guint64 file = number_of(&inlined->die, DW_AT_call_file, G_MAXUINT64);
    return (MvLocation){
        .file = mv_line_table_file(unit->lines, file),
        .line = number_of(&inlined->die, DW_AT_call_line, 0),
    };
}

gboolean mv_debug_info_resolve(MvDebugInfo *self, guint64 address, GArray *out)
{
    MvLocation location = { 0 };
    MvScope *scope = NULL;
    Unit *unit = find_unit(self, address);
    if (unit) {
        location.file = mv_line_table_find(unit->lines, address, &location.line);
        scope = mv_scopes_innermost(unit->scopes, address);
    }
    for (MvScope *caller; scope && (caller = mv_scopes_caller(unit->scopes, scope));
         scope = caller) {
        location.function = mv_die_names_get(self->die_names, &scope->die);
        location.inlined = TRUE;
        g_array_append_val(out, location);
        location = call_of(unit, scope);
    }
    location.function = scope ? mv_die_names_get(self->die_names, &scope->die) : NULL;
    g_array_append_val(out, location);
    return scope && mv_die_names_demangled(self->die_names, &scope->die);
}

/* A unit may have no code, and so be missing from `units`. */
static void read_variables(MvDebugInfo *self)
{
    self->variables = mv_variables_new();
    self->file_tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mv_line_table_free);
    Dwarf_Die die;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(self->dwarf, handle, &handle, NULL, NULL, &die, NULL) == 0 && die.addr;)
        mv_variables_add_unit(self->variables, &die);
    for (guint i = 0; i < self->units->len; i++) {
        Unit *unit = &g_array_index(self->units, Unit, i);
        if (unit->entries.addr != unit->die.addr)
            mv_variables_add_unit(self->variables, &unit->entries);
    }
}

static void find_declaration(MvDebugInfo *self, Dwarf_Die *variable, MvLocation *out)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Die unit;
    int line;
    if (dwarf_formudata(dwarf_attr_integrate(variable, DW_AT_decl_file, &attribute), &file) != 0 ||
        dwarf_decl_line(variable, &line) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_cu_getdwarf(attribute.cu) != self->dwarf)
        return;
    MvLineTable *table = g_hash_table_lookup(self->file_tables, attribute.cu);
    if (!table) {
        table =
            mv_line_table_new(&self->line_sections, number_of(&unit, DW_AT_stmt_list, G_MAXUINT64),
                              mv_die_string(&unit, DW_AT_comp_dir), &self->code, self->names);
        g_hash_table_insert(self->file_tables, attribute.cu, table);
    }
    out->file = mv_line_table_file(table, file);
    out->line = out->file ? line : 0;
}

gboolean mv_debug_info_find_variable(MvDebugInfo *self, guint64 address, const char *name,
                                     MvLocation *out)
{
    if (!self->variables)
        read_variables(self);
    Dwarf_Die variable;
    g_autofree char *members = mv_variables_find(self->variables, address, &variable);
    if (!members || !(name || (name = mv_die_string(&variable, DW_AT_name))))
        return FALSE;
    g_autofree char *whole = g_strconcat(name, members, NULL);
    out->function = mv_names_intern(self->names, whole);
    find_declaration(self, &variable, out);
    return TRUE;
}
