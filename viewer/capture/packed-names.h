/* Names that are kept inside a capture, in chunks right after its header.
 * docs/internals/stream-format.md has the format. */
#pragma once

#include "viewer/symbols/symbolizer.h"

enum { MV_CHUNK_STRINGS = 24, MV_CHUNK_NAMES = 25 };
enum { MV_MAX_PACKED_LOCATIONS = 1024, MV_MAX_PACKED_STRING_BYTES = 256 << 10 };

typedef struct {
    guint64 address;
    guint32 module;
    gboolean is_return_address;
} MvCodeAddress;

int mv_code_address_compare(gconstpointer a, gconstpointer b);

/* Never changes, so any thread may read it. */
typedef struct MvPackedNames MvPackedNames;

/* Reads what the capture in `fd` has, up to any damage. Never returns NULL. */
MvPackedNames *mv_packed_names_read(int fd);
void mv_packed_names_free(MvPackedNames *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvPackedNames, mv_packed_names_free)

/* The offset of the first chunk after them. */
guint64 mv_packed_names_end(const MvPackedNames *self);

typedef struct {
    MvSymbolLevel level;
    const char *warning; /* May be NULL. */
} MvPackedModule;

/* NULL if the module has none. */
const MvPackedModule *mv_packed_names_module(const MvPackedNames *self, guint32 module);

/* Appends MvLocation, innermost first, if the address is there. */
gboolean mv_packed_names_find(const MvPackedNames *self, guint32 module, guint64 address,
                              gboolean is_return_address, GArray *out);
