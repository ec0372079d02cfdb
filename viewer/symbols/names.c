#include "viewer/symbols/names.h"

#include <stdlib.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty declares one that clashes with glibc's. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* The demangler's stack grows with the name. Its own limit of 1,024 is too low for templates. */
#define MAX_MANGLED_BYTES 4096

struct MvNames {
    GStringChunk *strings;
    GHashTable *demangled;
};

MvNames *mv_names_new(void)
{
    MvNames *self = g_new0(MvNames, 1);
    self->strings = g_string_chunk_new(16384);
    self->demangled = g_hash_table_new(NULL, NULL);
    return self;
}

void mv_names_free(MvNames *self)
{
    g_hash_table_unref(self->demangled);
    g_string_chunk_free(self->strings);
    g_free(self);
}

const char *mv_names_intern(MvNames *self, const char *text)
{
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(self->strings, repaired ? repaired : text);
}

gboolean mv_name_is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

static void drop_suffixes(char *name)
{
    static const char *const suffixes[] = { "@",           ".cold",       ".part.",
                                            ".isra.",      ".constprop.", ".lto_priv.",
                                            ".localalias", ".llvm.",      ".__uniq." };
    for (gsize i = 0; i < G_N_ELEMENTS(suffixes) && *name; i++) {
        char *suffix = strstr(name + 1, suffixes[i]);
        /* Rust's older mangling writes ".." for "::". */
        if (suffix && suffix[-1] != '.')
            *suffix = '\0';
    }
}

const char *mv_names_demangle(MvNames *self, const char *symbol)
{
    const char *name = g_hash_table_lookup(self->demangled, symbol);
    if (name)
        return name;
    g_autofree char *bare = g_strdup(symbol);
    drop_suffixes(bare);
    char *demangled = NULL;
    if (mv_name_is_mangled(bare) && strlen(bare) <= MAX_MANGLED_BYTES)
        demangled =
            cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    name = mv_names_intern(self, demangled ? demangled : bare);
    free(demangled);
    g_hash_table_insert(self->demangled, (gpointer)symbol, (gpointer)name);
    return name;
}
