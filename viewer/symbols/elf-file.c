#include "viewer/symbols/elf-file.h"

#include "viewer/symbols/architectures.h"
#include "viewer/symbols/dwarf-cursor.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

static MvElfFile *file_new(void)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    elf_version(EV_CURRENT);
    g_mutex_unlock(&lock);

    MvElfFile *self = g_new0(MvElfFile, 1);
    self->fd = -1;
    self->loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    self->buffers = g_ptr_array_new_with_free_func(g_free);
    return self;
}

static gboolean read_headers(MvElfFile *self)
{
    size_t count;
    if (!self->elf || !gelf_getehdr(self->elf, &self->header) ||
        elf_getphdrnum(self->elf, &count) != 0)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(self->elf, (int)i, &segment))
            return FALSE;
        if (segment.p_type == PT_LOAD)
            g_array_append_val(self->loads, segment);
    }
    return TRUE;
}

static gboolean refuse(GError **error, GFileError code, const char *reason)
{
    g_set_error_literal(error, G_FILE_ERROR, code, reason);
    return FALSE;
}

static gboolean fail_with_errno(GError **error)
{
    int code = errno == ENOTDIR || errno == ENAMETOOLONG ? ENOENT : errno;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(code), _("cannot be read: %s"),
                g_strerror(code));
    return FALSE;
}

static gboolean open_file(MvElfFile *self, GError **error)
{
    /* Look before opening: to open a device can itself have effects. */
    struct stat status;
    if (stat(self->path, &status) != 0)
        return fail_with_errno(error);
    if (!S_ISREG(status.st_mode))
        return refuse(error, G_FILE_ERROR_INVAL, _("is not a regular file"));
    self->fd = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (self->fd < 0 || fstat(self->fd, &status) != 0)
        return fail_with_errno(error);
    self->bytes = status.st_size;

    /* Files in /proc have size 0, which keeps us from reading those that a read would drain. */
    char magic[SELFMAG];
    if (!S_ISREG(status.st_mode) || self->bytes < SELFMAG ||
        pread(self->fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return refuse(error, G_FILE_ERROR_INVAL, _("is not an ELF file"));
    self->elf = elf_begin(self->fd, ELF_C_READ, NULL);
    if (!read_headers(self))
        return refuse(error, G_FILE_ERROR_IO, _("is damaged: its headers cannot be read"));
    return TRUE;
}

MvElfFile *mv_elf_file_open(const char *path, GError **error)
{
    MvElfFile *self = file_new();
    self->path = g_strdup(path);
    if (!open_file(self, error))
        g_clear_pointer(&self, mv_elf_file_free);
    return self;
}

MvElfFile *mv_elf_file_new_from_memory(void *image, gsize bytes)
{
    MvElfFile *self = file_new();
    g_ptr_array_add(self->buffers, image);
    self->bytes = bytes;
    self->elf = elf_memory(image, bytes);
    if (!read_headers(self))
        g_clear_pointer(&self, mv_elf_file_free);
    return self;
}

void mv_elf_file_free(MvElfFile *self)
{
    if (!self)
        return;
    elf_end(self->elf);
    if (self->fd >= 0)
        close(self->fd);
    g_ptr_array_unref(self->buffers);
    g_array_unref(self->loads);
    g_free(self->path);
    g_free(self);
}

void mv_elf_file_finish_reading(MvElfFile *self)
{
    if (!self || self->fd < 0)
        return;
    elf_cntl(self->elf, ELF_C_FDDONE);
    close(self->fd);
    self->fd = -1;
}

Elf_Scn *mv_elf_file_section(const MvElfFile *self, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(self->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(self->elf, names, header.sh_name), name) == 0)
            return section;
    }
    return NULL;
}

gboolean mv_elf_file_has_code(const MvElfFile *self)
{
    return !elf_nextscn(self->elf, NULL) || mv_elf_file_section(self, ".text");
}

gboolean mv_elf_file_has_dwarf(const MvElfFile *self)
{
    return mv_elf_file_section(self, ".debug_info") || mv_elf_file_section(self, ".zdebug_info");
}

gboolean mv_elf_file_is_cut_short(const MvElfFile *self)
{
    const GElf_Ehdr *header = &self->header;
    return header->e_shnum > 0 &&
           (header->e_shoff > self->bytes ||
            (guint64)header->e_shnum * header->e_shentsize > self->bytes - header->e_shoff);
}

gboolean mv_elf_file_has_mode_bit(const MvElfFile *self)
{
    return (mv_arch_traits(self->header.e_machine) & MV_ARCH_HAS_MODE_BIT) != 0;
}

char *mv_build_id_to_hex(const void *id, gsize bytes)
{
    GString *hex = g_string_sized_new(2 * bytes);
    for (gsize i = 0; i < bytes; i++)
        g_string_append_printf(hex, "%02x", ((const guint8 *)id)[i]);
    return g_string_free(hex, FALSE);
}

static MtCursor read_section(const MvElfFile *self, const char *name)
{
    const Elf_Data *data = elf_getdata(mv_elf_file_section(self, name), NULL);
    return data && data->d_buf ? mt_cursor(data->d_buf, data->d_size) : mt_cursor(NULL, 0);
}

static char *dup_hex(MtCursor id)
{
    return mt_cursor_left(&id) ? mv_build_id_to_hex(id.next, mt_cursor_left(&id)) : NULL;
}

/* DWARF 5, section 7.3.6: a version, which of the two files this is, a path and a checksum. */
static char *read_debug_sup(const MvElfFile *self, gboolean is_supplement, const char **path)
{
    MtCursor input = read_section(self, ".debug_sup");
    mt_cursor_take(&input, 2);
    if (mv_cursor_byte(&input) != is_supplement)
        return NULL;
    *path = mv_cursor_string(&input);
    return dup_hex(mt_cursor_take(&input, mt_cursor_varint(&input)));
}

char *mv_elf_file_dup_build_id(const MvElfFile *self)
{
    const void *id;
    const char *path;
    ssize_t bytes = dwelf_elf_gnu_build_id(self->elf, &id);
    if (bytes > 0)
        return mv_build_id_to_hex(id, bytes);
    return self->loads->len ? NULL : read_debug_sup(self, TRUE, &path);
}

char *mv_elf_file_dup_supplement_id(const MvElfFile *self, const char **path)
{
    MtCursor link = read_section(self, ".gnu_debugaltlink");
    *path = mv_cursor_string(&link);
    return link.failed ? read_debug_sup(self, FALSE, path) : dup_hex(link);
}

GBytes *mv_elf_file_read(const MvElfFile *self, guint64 offset, guint64 bytes)
{
    if (offset > self->bytes || bytes > self->bytes - offset)
        return NULL;
    g_autofree guint8 *data = g_try_malloc(bytes);
    for (guint64 done = 0; data && done < bytes;) {
        ssize_t got = pread(self->fd, data + done, bytes - done, (off_t)(offset + done));
        if (got <= 0)
            return NULL;
        done += got;
    }
    return data ? g_bytes_new_take(g_steal_pointer(&data), bytes) : NULL;
}

gboolean mv_elf_file_crc(const MvElfFile *self, guint64 offset, guint64 bytes, guint32 *crc)
{
    if (offset > self->bytes || bytes > self->bytes - offset)
        return FALSE;
    guint8 block[32 * 1024];
    while (bytes > 0) {
        ssize_t got = pread(self->fd, block, MIN(bytes, sizeof block), (off_t)offset);
        if (got <= 0)
            return FALSE;
        *crc = lzma_crc32(block, got, *crc);
        offset += got;
        bytes -= got;
    }
    return TRUE;
}
