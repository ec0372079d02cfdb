/* One compilation unit's files and lines.
 *
 * libdw sorts all of a unit's rows into one list. After --gc-sections, the rows of dropped
 * functions start at address 0 and mix with real ones, which gives wrong lines. So we run the line
 * program ourselves, and keep its sequences apart. */
#pragma once

#include "viewer/symbols/line-header.h"
#include "viewer/symbols/names.h"
#include "viewer/symbols/range-map.h"

typedef struct MvLineTable MvLineTable;

/* Keeps the sequences that start inside `code`, up to any damage. `compiled_in` may be NULL.
 * Borrows the sections' bytes, `compiled_in`, and `names`, which keeps the paths. */
MvLineTable *mv_line_table_new(const MvLineSections *sections, guint64 offset,
                               const char *compiled_in, MvRangeMap *code, MvNames *names);
void mv_line_table_free(MvLineTable *self); /* Accepts NULL. */

/* Each returns a path, or NULL if it is unknown. */
const char *mv_line_table_file(MvLineTable *self, guint64 number);
const char *mv_line_table_find(MvLineTable *self, guint64 address, guint *line);
