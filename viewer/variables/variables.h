/* The variables with a fixed address that DWARF describes, and the members inside them. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct MvVariables MvVariables;

MvVariables *mv_variables_new(void);
void mv_variables_free(MvVariables *self); /* Accepts NULL. */

/* The unit's Dwarf must outlive `self`. */
void mv_variables_add_unit(MvVariables *self, Dwarf_Die *unit);

/* Finds the variable that has the byte at `address`. Returns what follows its name to lead there,
 * such as ".queue.head" or "[].next", to free; or NULL if there is no such variable. It does not go
 * into a union, or into the private parts of a standard container. */
char *mv_variables_find(MvVariables *self, guint64 address, Dwarf_Die *variable);
