/* The functions of one compilation unit, and the calls that were inlined into them. */
#pragma once

#include "viewer/symbols/range-map.h"

#include <elfutils/libdw.h>

typedef struct {
    Dwarf_Die die;
    guint caller; /* Private: 1 + the index of the scope that it was inlined into, or 0. */
} MvScope;

typedef struct MvScopes MvScopes;

/* Adds the address ranges of `die` that start inside `code`, and returns whether there were any.
 * The others belong to functions that the linker dropped, and would overlap real ones. */
gboolean mv_die_add_ranges(Dwarf_Die *die, MvRangeMap *code, guint value, MvRangeMap *out);

/* Reads the whole unit, or as much of it as is sound. */
MvScopes *mv_scopes_new(Dwarf_Die *unit, MvRangeMap *code);
void mv_scopes_free(MvScopes *self); /* Accepts NULL. */

/* Each returns NULL if there is none. */
MvScope *mv_scopes_innermost(MvScopes *self, guint64 address);
MvScope *mv_scopes_caller(MvScopes *self, const MvScope *scope);
