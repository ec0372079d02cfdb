/* The kinds of compression in ELF files that libelf does not undo, or not in every version. */
#pragma once

#include "viewer/symbols/elf-file.h"

/* Replaces the data of a zlib or zstd section by the plain bytes, and leaves a plain one alone.
 * Returns FALSE if it is damaged or too large. */
gboolean mv_decompress_section(MvElfFile *file, Elf_Scn *section);

/* Returns the ELF file in a .gnu_debugdata section, or NULL if it is damaged or too large. */
MvElfFile *mv_decompress_mini_debuginfo(Elf_Scn *section);
