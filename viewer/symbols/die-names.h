/* Names the functions in DWARF. Compilers give a static or local C++ function no linkage name, so
 * its namespaces and classes are read from the entries around its declaration. */
#pragma once

#include "viewer/symbols/names.h"

#include <elfutils/libdw.h>

/* How deep DWARF entries are followed. */
#define MV_MAX_DIE_DEPTH 512

typedef struct MvDieNames MvDieNames;

/* Borrows `names`, which keeps the results. */
MvDieNames *mv_die_names_new(MvNames *names);
void mv_die_names_free(MvDieNames *self);

/* An attribute of the entry or of its declaration; NULL if neither has it. */
const char *mv_die_string(Dwarf_Die *die, unsigned name);

/* Returns NULL if the function has no mangled name, or one that defeats the demangler. */
const char *mv_die_names_demangled(MvDieNames *self, Dwarf_Die *function);

/* Returns NULL if the function has no name. */
const char *mv_die_names_get(MvDieNames *self, Dwarf_Die *function);
