/* A kit is libmemtrace.so and a static memtraced for one ABI. Kits are installed with memview. */
#pragma once

#include <gio/gio.h>

enum { MV_KIT_FILES = 2, MV_ELF_HEADER_BYTES = 64 };

extern const char *const mv_kit_file_names[MV_KIT_FILES];

typedef struct {
    GString *files[MV_KIT_FILES];
} MvKit;

/* Names the kit for a device, from the ELF header of one of its programs and from `uname -m`. The
 * program decides, since a 64-bit kernel may run a 32-bit system. Fails if no kit can run there. */
const char *mv_kit_choose(const GString *header, const char *machine, GError **error);

/* Reads a kit, and marks its files as having the floating-point ABI of the program with `header`.
 */
gboolean mv_kit_load(const char *abi, const GString *header, MvKit *out, GError **error);

void mv_kit_clear(MvKit *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvKit, mv_kit_clear)
