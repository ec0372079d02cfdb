/* Makes names fit to show, and keeps them. Every result is UTF-8 and lives as long as the pool. */
#pragma once

#include <glib.h>

typedef struct MvNames MvNames;

MvNames *mv_names_new(void);
void mv_names_free(MvNames *self);

const char *mv_names_intern(MvNames *self, const char *text);

/* Demangles, and drops a symbol's version and the suffix of a compiler's clone, such as ".cold".
 * The result is remembered by the address of `symbol`, which must outlive the pool. */
const char *mv_names_demangle(MvNames *self, const char *symbol);

gboolean mv_name_is_mangled(const char *symbol);
