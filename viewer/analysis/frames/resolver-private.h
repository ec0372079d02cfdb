/* What the resolver's files share. */
#pragma once

#include "viewer/analysis/frames/resolver.h"
#include "viewer/capture/packed-names.h"

struct MvResolver {
    MvCapture *capture;
    MvSymbolizer *symbolizer;
    MvPackedNames *packed; /* Read on first use. */
    GMutex loading_lock;   /* So that no module is loaded twice. */
    GMutex lock;           /* Not held while the symbolizer works, which can take long. */
    GHashTable *entries;
    GPtrArray *retired;  /* Entries that have been replaced, but may still be in use. */
    GHashTable *symbols; /* MvModuleSymbols, by module id; NULL if packed names sufficed. */
    GStringChunk *strings;
    guint32 prepared_nodes;
    guint sent_symbols; /* At the last refresh. */
};

/* Finds a symbol that the device has sent, for code that has no file. */
gboolean mv_resolver_find_sent_symbol(MvResolver *self, guint32 module, guint64 address,
                                      gboolean is_return_address, MvSentSymbol *out);

/* Appends at least one MvLocation. Blocks while it loads the module. */
void mv_resolver_locate(MvResolver *self, guint32 module, guint64 address,
                        gboolean is_return_address, GArray *out);
