/* Finds the .dwo file that -gsplit-dwarf left a compilation unit's entries in. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* Returns NULL if the unit is not split. */
const char *mv_split_dwarf_name(Dwarf_Die *unit);

/* `elf_path` is the file that holds `unit`. Returns FALSE if no .dwo file has the unit's id. */
gboolean mv_split_dwarf_open(const char *elf_path, Dwarf_Die *unit, Dwarf_Die *out);
