/* Undoes gzip, zstd, xz or bzip2 around a whole file. */
#pragma once

#include <gio/gio.h>

typedef struct MvUnpacker MvUnpacker;

/* Borrows `fd`, and reads it from its start without moving its offset. Returns NULL, with no error,
 * unless it is compressed. */
MvUnpacker *mv_unpacker_new(int fd, GError **error);
void mv_unpacker_free(MvUnpacker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvUnpacker, mv_unpacker_free)

/* Returns the count, 0 at the end, or -1 if the file is damaged or cut off. */
gssize mv_unpacker_read(MvUnpacker *self, void *buffer, gsize bytes, GError **error);
