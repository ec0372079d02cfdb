/* A module's DWARF. A compilation unit is read when an address first falls in it. Use each from one
 * thread at a time. */
#pragma once

#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/names.h"
#include "viewer/symbols/symbolizer.h"

typedef struct MvDebugInfo MvDebugInfo;

/* Borrows its arguments; `supplement` may be NULL. Returns NULL if the DWARF is of no use. Then,
 * and if only a part is, it sets `problem` to a translated predicate to follow the file's path. */
MvDebugInfo *mv_debug_info_new(MvElfFile *file, MvElfFile *supplement, MvNames *names,
                               char **problem);
void mv_debug_info_free(MvDebugInfo *self); /* Accepts NULL. */

/* Appends at least one MvLocation, innermost first. Returns whether the last one's function was
 * named from a mangled name, which nothing can better. */
gboolean mv_debug_info_resolve(MvDebugInfo *self, guint64 address, GArray *out);

/* Names the variable and the member at an address, and gives the line that declares the variable.
 * `name` replaces the variable's own, unless it is NULL. The first call reads every unit. */
gboolean mv_debug_info_find_variable(MvDebugInfo *self, guint64 address, const char *name,
                                     MvLocation *out);
