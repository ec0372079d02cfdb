#include "viewer/input/unpack.h"

#include <archive.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct MvUnpacker {
    struct archive *archive;
    int fd;
    off_t offset;
    guint8 block[BLOCK_BYTES];
};

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    MvUnpacker *self = data;
    gssize count = pread(self->fd, self->block, sizeof self->block, self->offset);
    if (count < 0)
        archive_set_error(archive, errno, "%s", g_strerror(errno));
    self->offset += MAX(count, 0);
    *block = self->block;
    return count;
}

static void set_error(const MvUnpacker *self, GError **error)
{
    const char *cause = archive_error_string(self->archive);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                _("its compressed data is damaged or cut off (%s)"), cause ? cause : "?");
}

MvUnpacker *mv_unpacker_new(int fd, GError **error)
{
    g_autoptr(MvUnpacker) self = g_new0(MvUnpacker, 1);
    self->fd = fd;
    self->archive = archive_read_new();
    archive_read_support_filter_bzip2(self->archive);
    archive_read_support_filter_gzip(self->archive);
    archive_read_support_filter_xz(self->archive);
    archive_read_support_filter_zstd(self->archive);
    archive_read_support_format_empty(self->archive);
    archive_read_support_format_raw(self->archive);
    struct archive_entry *entry;
    if (archive_read_open(self->archive, self, NULL, read_block, NULL) != ARCHIVE_OK) {
        set_error(self, error);
        return NULL;
    }
    /* The last filter is the file itself. */
    gboolean is_compressed = archive_filter_count(self->archive) > 1;
    return is_compressed && archive_read_next_header(self->archive, &entry) == ARCHIVE_OK
               ? g_steal_pointer(&self)
               : NULL;
}

void mv_unpacker_free(MvUnpacker *self)
{
    archive_read_free(self->archive);
    g_free(self);
}

gssize mv_unpacker_read(MvUnpacker *self, void *buffer, gsize bytes, GError **error)
{
    gssize count = archive_read_data(self->archive, buffer, bytes);
    if (count < 0)
        set_error(self, error);
    return MAX(count, -1);
}
