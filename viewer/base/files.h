/* Small helpers for files. */
#pragma once

#include <gio/gio.h>

/* Sets `error` from errno. `format` takes the path and the cause. Always returns FALSE. */
gboolean mv_set_file_error(GError **error, const char *format, const char *path);

/* Returns FALSE, with errno set, on failure. */
gboolean mv_write_all(int fd, const void *data, gsize size);

/* Makes a private file on disk (/tmp may be memory). With no `path_out` it has no name. */
int mv_create_scratch_file(char **path_out, GError **error);

/* Opens `path` for a recording, and holds its lock as a collector does. Does not empty it. */
int mv_open_recording(const char *path, GError **error);

/* Copies `bytes` from `offset` in one file to the end of another. Sets errno on failure. */
gboolean mv_copy_range(int from_fd, guint64 offset, guint64 bytes, int to_fd);

/* A private file that replaces `path` only when it is committed. Starts zeroed. */
typedef struct {
    const char *path; /* Borrowed. */
    char *temporary;
    int fd;
} MvAtomicFile;

gboolean mv_atomic_file_open(MvAtomicFile *self, const char *path, GError **error);
gboolean mv_atomic_file_commit(MvAtomicFile *self, GError **error);
void mv_atomic_file_clear(MvAtomicFile *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvAtomicFile, mv_atomic_file_clear)
