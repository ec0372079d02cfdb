#include "viewer/symbols/package.h"

#include "viewer/symbols/cache.h"

#include <archive.h>
#include <archive_entry.h>
#include <elf.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_UNPACKED_BYTES ((guint64)16 << 30)

enum { BLOCK_BYTES = 64 << 10, MAX_FILES = 100000, MAX_MEMBERS_BEFORE_CONTROL = 16 };

/* A package, and the archive inside it that is being read. */
typedef struct {
    struct archive *outer;
    struct archive *inner;
    guint8 *block; /* What `inner` reads. */
    guint8 *data;
} Reader;

typedef struct {
    Reader reader;
    const char *path;
    guint64 package_bytes;
    const char *folder;
    MvActivity *activity;
    guint file_count;
    guint64 bytes;
    char *problem;
} Unpacking;

static struct archive *archive_new(void)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_filter_rpm(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_ar(archive);
    archive_read_support_format_cpio(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    return archive;
}

static gboolean open_outer(Reader *self, const char *path)
{
    *self = (Reader){ archive_new(), NULL, g_malloc(BLOCK_BYTES), g_malloc(BLOCK_BYTES + 1) };
    return archive_read_open_filename(self->outer, path, BLOCK_BYTES) == ARCHIVE_OK;
}

static la_ssize_t read_member(G_GNUC_UNUSED struct archive *inner, void *data, const void **block)
{
    Reader *self = data;
    *block = self->block;
    return archive_read_data(self->outer, self->block, BLOCK_BYTES);
}

static gboolean open_inner(Reader *self)
{
    archive_read_free(self->inner);
    self->inner = archive_new();
    return archive_read_open(self->inner, self, NULL, read_member, NULL) == ARCHIVE_OK;
}

static void reader_clear(Reader *self)
{
    archive_read_free(self->inner);
    archive_read_free(self->outer);
    g_free(self->block);
    g_free(self->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

/* Returns 1 with the next regular file's base name, 0 at the end, or -1. */
static int next_file(struct archive *archive, const char **name)
{
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *path = archive_entry_pathname(entry);
        const char *slash = path ? strrchr(path, '/') : NULL;
        *name = slash ? slash + 1 : path;
        if (path && archive_entry_filetype(entry) == AE_IFREG)
            return 1;
    }
    return status == ARCHIVE_EOF ? 0 : -1;
}

static gboolean skip_to(struct archive *archive, const char *prefix)
{
    const char *name;
    for (int i = 0; i < MAX_MEMBERS_BEFORE_CONTROL && next_file(archive, &name) > 0; i++) {
        if (g_str_has_prefix(name, prefix))
            return TRUE;
    }
    return FALSE;
}

GStrv mv_package_list_build_ids(const char *path)
{
    static const char field[] = "\nBuild-Ids:";
    g_auto(Reader) reader;
    if (!open_outer(&reader, path) || !skip_to(reader.outer, "control.tar") ||
        !open_inner(&reader) || !skip_to(reader.inner, "control"))
        return NULL;
    la_ssize_t count = archive_read_data(reader.inner, reader.data, BLOCK_BYTES);
    reader.data[MAX(count, 0)] = '\0';
    char *ids = strstr((char *)reader.data, field);
    if (!ids)
        return NULL;
    ids += strlen(field);
    ids[strcspn(ids, "\n")] = '\0';
    return g_strsplit(g_strstrip(ids), " ", -1);
}

static gboolean fail(Unpacking *self, const char *cause)
{
    if (!self->problem)
        self->problem = g_strdup_printf(_("cannot be unpacked: %s"), cause);
    return FALSE;
}

static gboolean fail_in(Unpacking *self, struct archive *archive)
{
    const char *cause = archive_error_string(archive);
    return fail(self, cause ? cause : _("it is damaged"));
}

static gboolean may_go_on(Unpacking *self)
{
    double read_bytes = (double)archive_filter_bytes(self->reader.outer, -1);
    mv_activity_set(self->activity, _("Unpacking %s"), self->path,
                    read_bytes / (double)MAX(self->package_bytes, 1));
    if (self->bytes > MAX_UNPACKED_BYTES || self->file_count > MAX_FILES)
        return fail(self, _("it holds more than 16 GiB or 100,000 ELF files"));
    return !mv_activity_is_cancelled(self->activity) || fail(self, _("it was cancelled"));
}

/* Only its base name is kept, in a numbered folder, so no entry can lead elsewhere. */
static gboolean unpack_file(Unpacking *self, struct archive *archive, const char *name)
{
    guint8 *data = self->reader.data;
    la_ssize_t count = archive_read_data(archive, data, BLOCK_BYTES);
    if (count < SELFMAG || memcmp(data, ELFMAG, SELFMAG) != 0)
        return count < 0 ? fail_in(self, archive) : may_go_on(self);
    g_autofree char *folder = g_strdup_printf("%s/%u", self->folder, ++self->file_count);
    gboolean is_usable = name[strspn(name, ".")] && strlen(name) <= NAME_MAX;
    g_autofree char *path = g_build_filename(folder, is_usable ? name : "file", NULL);
    FILE *out = mkdir(folder, 0700) == 0 ? fopen(path, "wxe") : NULL;
    if (!out)
        return fail(self, g_strerror(errno));
    for (; count > 0 && may_go_on(self); count = archive_read_data(archive, data, BLOCK_BYTES)) {
        self->bytes += count;
        if (fwrite(data, 1, count, out) != (gsize)count) {
            fail(self, g_strerror(errno));
            break;
        }
    }
    if (fclose(out) != 0)
        return fail(self, g_strerror(errno));
    return count == 0 || fail_in(self, archive);
}

static gboolean unpack_inner(Unpacking *self)
{
    const char *name;
    int status = open_inner(&self->reader) ? 1 : -1;
    while (status > 0 && (status = next_file(self->reader.inner, &name)) > 0) {
        if (!unpack_file(self, self->reader.inner, name))
            return FALSE;
    }
    return status == 0 || fail_in(self, self->reader.inner);
}

static gboolean unpack_outer(Unpacking *self)
{
    const char *name;
    int status = open_outer(&self->reader, self->path) ? 1 : -1;
    while (status > 0 && (status = next_file(self->reader.outer, &name)) > 0) {
        gboolean is_data = archive_file_count(self->reader.outer) <= MAX_MEMBERS_BEFORE_CONTROL &&
                           g_str_has_prefix(name, "data.tar");
        if (!(is_data ? unpack_inner(self) : unpack_file(self, self->reader.outer, name)))
            return FALSE;
    }
    return status == 0 || fail_in(self, self->reader.outer);
}

static char *name_folder(const char *path, const struct stat *status)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *version = g_strdup_printf(
        "%ju %ju %jd %jd.%ld", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
        (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, version, -1);
    g_autofree char *entry = g_strdup_printf("%.200s-%.12s", name, digest);
    return mv_cache_path(MV_CACHE_PACKAGES, entry);
}

static void unpack_into(Unpacking *self, const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *atomic_file = g_strconcat(folder, ".XXXXXX", NULL);
    if (!mv_cache_make_room(MV_CACHE_PACKAGES, &error) || !g_mkdtemp(atomic_file)) {
        fail(self, error ? error->message : g_strerror(errno));
        return;
    }
    self->folder = atomic_file;
    /* If another process has been quicker, its copy stays. */
    if (!unpack_outer(self) || rename(atomic_file, folder) != 0)
        mv_cache_remove(atomic_file);
    self->folder = NULL;
    reader_clear(&self->reader);
}

char *mv_package_unpack(const char *path, MvActivity *activity, char **problem)
{
    Unpacking self = { .path = path, .activity = activity };
    struct stat status;
    g_autofree char *folder = stat(path, &status) == 0 ? name_folder(path, &status) : NULL;
    if (!folder) {
        fail(&self, g_strerror(errno));
    } else if (g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        mv_cache_mark_used(folder);
    } else {
        self.package_bytes = status.st_size;
        unpack_into(&self, folder);
    }
    *problem = self.problem;
    return self.problem ? NULL : g_steal_pointer(&folder);
}
