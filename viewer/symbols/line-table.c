#include "viewer/symbols/line-table.h"

const char *mv_line_table_file(Dwarf_Die *unit, MvNames *names, guint64 index)
{
    Dwarf_Files *files;
    const char *path =
        dwarf_getsrcfiles(unit, &files, NULL) == 0 ? dwarf_filesrc(files, index, NULL, NULL) : NULL;
    return path ? mv_names_intern(names, path) : NULL;
}

const char *mv_line_table_find(Dwarf_Die *unit, MvNames *names, guint64 address, guint *line)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *path = dwarf_linesrc(row, NULL, NULL);
    dwarf_lineno(row, (int *)line);
    return path ? mv_names_intern(names, path) : NULL;
}
