#include "viewer/symbols/debug-info.h"

#include "viewer/symbols/compression.h"
#include "viewer/symbols/die-names.h"
#include "viewer/symbols/line-table.h"
#include "viewer/symbols/scopes.h"

#include <dwarf.h>
#include <glib/gi18n.h>

typedef struct {
    Dwarf_Die die;
    gboolean has_split_file;
    MvScopes *scopes; /* NULL until the unit is read. */
} Unit;

struct MvDebugInfo {
    Dwarf *dwarf;
    Dwarf *supplement;
    MvNames *names;
    MvDieNames *die_names;
    MvRangeMap code; /* The executable sections. */
    GArray *units;
    MvRangeMap unit_ranges;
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

static void find_code(MvDebugInfo *self, const MvElfFile *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            mv_range_map_add(&self->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
    }
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *split_file_name(Dwarf_Die *unit)
{
    const char *name = string_of(unit, DW_AT_dwo_name);
    return name ? name : string_of(unit, DW_AT_GNU_dwo_name);
}

/* libdw opens a .dwo file itself, and checks its id. It would block on a FIFO, so look first in
 * the places that it tries: beside the ELF file, and in the folder of the compilation. */
static gboolean has_split_file(const MvElfFile *file, Dwarf_Die *unit, const char *name)
{
    g_autofree char *real = realpath(file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : file->path);
    const char *compiled_in = string_of(unit, DW_AT_comp_dir);
    const char *places[] = { ".", compiled_in ? compiled_in : "." };
    gboolean found = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *base = g_path_is_absolute(places[i]) ? "" : folder;
        g_autofree char *path = g_path_is_absolute(name)
                                    ? g_strdup(name)
                                    : g_build_filename(base, places[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            found = TRUE;
        else if (g_file_test(path, G_FILE_TEST_EXISTS))
            return FALSE;
    }
    return found;
}

/* From the units themselves, because clang writes no .debug_aranges. Returns a problem or NULL. */
static char *find_units(MvDebugInfo *self, const MvElfFile *file)
{
    const char *missing = NULL;
    Dwarf_CU *handle = NULL;
    Unit unit = { 0 };
    int status;
    while ((status = dwarf_get_units(self->dwarf, handle, &handle, NULL, NULL, &unit.die, NULL)) ==
           0) {
        if (!unit.die.addr || dwarf_tag(&unit.die) == DW_TAG_invalid)
            break;
        if (!mv_die_add_ranges(&unit.die, &self->code, self->units->len, &self->unit_ranges))
            continue;
        const char *split_name = split_file_name(&unit.die);
        unit.has_split_file = split_name && has_split_file(file, &unit.die, split_name);
        if (split_name && !unit.has_split_file)
            missing = split_name;
        g_array_append_val(self->units, unit);
    }
    if (status != 1)
        return g_strdup(_("is damaged: some of its debug information cannot be read"));
    if (missing)
        return g_strdup_printf(_("needs the split DWARF file “%s” for inlined frames"), missing);
    return NULL;
}

MvDebugInfo *mv_debug_info_new(MvElfFile *file, MvElfFile *supplement, MvNames *names,
                               char **problem)
{
    /* Left to itself, libdw would take whatever is at the link's path, unverified. */
    if (!supplement && mv_elf_file_section(file, ".gnu_debugaltlink")) {
        *problem = g_strdup(_("gives no lines without the file that dwz split from it"));
        return NULL;
    }
    MvDebugInfo *self = g_new0(MvDebugInfo, 1);
    self->names = names;
    self->die_names = mv_die_names_new(names);
    self->units = g_array_new(FALSE, FALSE, sizeof(Unit));
    self->dwarf = open_dwarf(file);
    self->supplement = supplement ? open_dwarf(supplement) : NULL;
    if (!self->dwarf || (supplement && !self->supplement)) {
        *problem = g_strdup(_("is damaged: its debug information cannot be read"));
        mv_debug_info_free(self);
        return NULL;
    }
    if (supplement)
        dwarf_setalt(self->dwarf, self->supplement);
    find_code(self, file);
    *problem = find_units(self, file);
    return self;
}

void mv_debug_info_free(MvDebugInfo *self)
{
    if (!self)
        return;
    for (guint i = 0; i < self->units->len; i++)
        mv_scopes_free(g_array_index(self->units, Unit, i).scopes);
    g_array_unref(self->units);
    mv_range_map_clear(&self->unit_ranges);
    mv_range_map_clear(&self->code);
    mv_die_names_free(self->die_names);
    dwarf_end(self->dwarf);
    dwarf_end(self->supplement);
    g_free(self);
}

static void read_unit(MvDebugInfo *self, Unit *unit)
{
    Dwarf_Die split = { 0 };
    if (unit->has_split_file)
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    unit->scopes = mv_scopes_new(split.addr ? &split : &unit->die, &self->code);
}

/* Every unit that has a copy of an inline function may claim it; the linker kept the first. */
static Unit *find_unit(MvDebugInfo *self, guint64 address)
{
    guint first = G_MAXUINT;
    for (const MvRange *range = mv_range_map_first(&self->unit_ranges, address); range;
         range = mv_range_map_next(&self->unit_ranges, range, address))
        first = MIN(first, range->value);
    if (first == G_MAXUINT)
        return NULL;
    Unit *unit = &g_array_index(self->units, Unit, first);
    if (!unit->scopes)
        read_unit(self, unit);
    return unit;
}

static MvLocation call_of(MvDebugInfo *self, Unit *unit, MvScope *inlined)
{
    MvLocation call = { 0 };
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr(&inlined->die, DW_AT_call_file, &attribute), &value) == 0)
        call.file = mv_line_table_file(&unit->die, self->names, value);
    if (dwarf_formudata(dwarf_attr(&inlined->die, DW_AT_call_line, &attribute), &value) == 0)
        call.line = value;
    return call;
}

gboolean mv_debug_info_resolve(MvDebugInfo *self, guint64 address, GArray *out)
{
    MvLocation location = { 0 };
    MvScope *scope = NULL;
    Unit *unit = find_unit(self, address);
    if (unit) {
        location.file = mv_line_table_find(&unit->die, self->names, address, &location.line);
        scope = mv_scopes_innermost(unit->scopes, address);
    }
    for (MvScope *caller; scope && (caller = mv_scopes_caller(unit->scopes, scope));
         scope = caller) {
        location.function = mv_die_names_get(self->die_names, &scope->die);
        location.inlined = TRUE;
        g_array_append_val(out, location);
        location = call_of(self, unit, scope);
    }
    location.function = scope ? mv_die_names_get(self->die_names, &scope->die) : NULL;
    g_array_append_val(out, location);
    return scope && mv_die_mangled_name(&scope->die);
}
