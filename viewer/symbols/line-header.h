/* The header of a DWARF line program, versions 2 to 5: its parameters and its files. */
#pragma once

#include "viewer/symbols/dwarf-cursor.h"

typedef struct {
    MtCursor lines;        /* .debug_line */
    MtCursor line_strings; /* .debug_line_str */
    MtCursor strings;      /* .debug_str */
    gboolean is_big_endian;
} MvLineSections;

typedef struct {
    const char *name; /* NULL if there is no file of this number. */
    guint64 folder;
} MvLineFile;

/* Points into the sections. */
typedef struct {
    guint8 instruction_bytes;
    gint8 line_base;
    guint8 line_range; /* Not 0. */
    guint8 opcode_base;
    const guint8 *operand_counts; /* From opcode 1 up to `opcode_base`. */
    GPtrArray *folders;           /* The first is the one that the compiler ran in. */
    GArray *files;                /* MvLineFile, by number. */
    MtCursor program;
} MvLineHeader;

/* Returns FALSE if the header is damaged. Clear `out` in either case. */
gboolean mv_line_header_read(const MvLineSections *sections, guint64 offset,
                             const char *compiled_in, MvLineHeader *out);
void mv_line_header_clear(MvLineHeader *self);

/* The whole path, with no "." and no needless "..", or NULL if there is no such file. */
char *mv_line_header_dup_path(const MvLineHeader *self, guint64 file);
