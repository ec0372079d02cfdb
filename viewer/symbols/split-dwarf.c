#include "viewer/symbols/split-dwarf.h"

#include "viewer/symbols/die-names.h"

#include <dwarf.h>
#include <stdlib.h>

const char *mv_split_dwarf_name(Dwarf_Die *unit)
{
    const char *name = mv_die_string(unit, DW_AT_dwo_name);
    return name ? name : mv_die_string(unit, DW_AT_GNU_dwo_name);
}

static gboolean is_safe_to_open(const char *elf_folder, const char *folder, const char *name)
{
    const char *base = g_path_is_absolute(folder) ? "" : elf_folder;
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);
}

/* libdw opens the file and checks its id. It would block on a FIFO, so look first in the places
 * that it tries: beside the ELF file, and in the folder that the compiler ran in. */
gboolean mv_split_dwarf_open(const char *elf_path, Dwarf_Die *unit, Dwarf_Die *out)
{
    g_autofree char *real = realpath(elf_path, NULL);
    g_autofree char *elf_folder = g_path_get_dirname(real ? real : elf_path);
    const char *name = mv_split_dwarf_name(unit);
    const char *compiled_in = mv_die_string(unit, DW_AT_comp_dir);
    if (!is_safe_to_open(elf_folder, ".", name) ||
        (compiled_in && !is_safe_to_open(elf_folder, compiled_in, name)))
        return FALSE;
    Dwarf_Die split = { 0 };
    if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.addr)
        return FALSE;
    *out = split;
    return TRUE;
}
