/* One compilation unit's files and lines. */
#pragma once

#include "viewer/symbols/names.h"

#include <elfutils/libdw.h>

const char *mv_line_table_file(Dwarf_Die *unit, MvNames *names, guint64 index);
const char *mv_line_table_find(Dwarf_Die *unit, MvNames *names, guint64 address, guint *line);
