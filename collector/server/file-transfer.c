#include "collector/server/file-transfer.h"

#include "collector/base/autoclose.h"
#include "collector/encode/encoder.h"
#include "collector/snapshots/module-list.h"
#include "collector/snapshots/store.h"
#include "common/maps.h"

#include "collector/server/collector.h"
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_BACKLOG_BYTES = (1 << 20) + 2 * MT_MAX_OPEN_PIECES * MT_MAX_PIECE_BYTES };

static bool copy_text(MtCursor bytes, char out[MT_PATH_BYTES])
{
    memset(out, 0, MT_PATH_BYTES);
    MtWriter writer = mt_writer(out, MT_PATH_BYTES - 1);
    mt_writer_bytes(&writer, bytes.next, mt_cursor_left(&bytes));
    return writer.size;
}

static bool is_public(const char *path, const struct stat *file)
{
    char folder[PATH_MAX];
    if (!(file->st_mode & S_IROTH) || !realpath(path, folder))
        return false;
    for (char *slash; (slash = strrchr(folder + 1, '/'));) {
        *slash = '\0';
        struct stat status;
        if (stat(folder, &status) != 0 || !(status.st_mode & S_IXOTH))
            return false;
    }
    return true;
}

static int open_module(const char *path, bool must_be_public)
{
    /* Opening a device can have effects of its own. */
    struct stat status;
    if (stat(path, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -ENOEXEC;
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &status) != 0)
        return -errno;
    if (must_be_public && !is_public(path, &status))
        return -EACCES;
    Elf32_Ehdr header; /* The fields read here are the same for 64 bits. */
    bool is_code = pread(fd, &header, sizeof header, 0) == sizeof header &&
                   memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                   (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    return is_code ? mt_steal_fd(&fd) : -ENOEXEC;
}

static bool is_known_module(const MtCollector *collector, const char *path)
{
    char known[MT_PATH_BYTES];
    for (uint32_t id = 1; id <= mt_modules_count(&collector->model.modules); id++) {
        mt_modules_path(&collector->model.modules, id, known);
        if (strcmp(known, path) == 0)
            return true;
    }
    return mt_module_list_has(path);
}

/* An inspection names modules that the collector has never heard of. */
static bool is_loaded_in(uint64_t pid, const char *path)
{
    mt_autoclose int fd = pid && pid <= INT32_MAX
                              ? mt_procfs_open(mt_procfs_find_living_task((uint32_t)pid), "maps")
                              : -1;
    MtMapsReader reader = { 0 };
    char buffer[4096];
    for (ssize_t got; fd >= 0 && (got = read(fd, buffer, sizeof buffer)) > 0;) {
        const char *text = buffer;
        size_t size = (size_t)got;
        for (MtMapsLine line; mt_maps_read_line(&reader, &text, &size, &line);) {
            if (line.file && strcmp(line.path, path) == 0)
                return true;
        }
    }
    return false;
}

static int open_by_path(const MtCollector *collector, bool is_trusted, const char *path,
                        uint64_t pid)
{
    if (mt_process_requests_are_allowed(&collector->process_requests, is_trusted) &&
        is_loaded_in(pid, path))
        return open_module(path, !is_trusted);
    return is_known_module(collector, path) ? open_module(path, collector->serves_only_public_files)
                                            : -ENOENT;
}

static int open_requested(MtCollector *collector, const MtSink *sink, bool is_trusted,
                          const MtRecord *request)
{
    char name[MT_PATH_BYTES];
    uint64_t module = request->number[MT_ASK_PIECE_MODULE];
    if (request->number[MT_ASK_PIECE_RESULT])
        return mt_process_requests_open_result(&collector->process_requests, sink,
                                               request->number[MT_ASK_PIECE_RESULT],
                                               request->number[MT_ASK_PIECE_OFFSET]);
    if (copy_text(request->bytes[MT_ASK_PIECE_PATH], name))
        return open_by_path(collector, is_trusted, name, request->number[MT_ASK_PIECE_PID]);
    if (copy_text(request->bytes[MT_ASK_PIECE_SNAPSHOT], name))
        return module ? -ENOENT : mt_store_open(name);
    if (!module || module > mt_modules_count(&collector->model.modules))
        return -ENOENT;
    mt_modules_path(&collector->model.modules, (uint32_t)module, name);
    return open_module(name, collector->serves_only_public_files);
}

void mt_file_transfer_answer(MtCollector *collector, MtSink *sink, bool is_trusted,
                             const MtRecord *request)
{
    if (sink->has_end)
        return;
    uint64_t offset = request->number[MT_ASK_PIECE_OFFSET];
    mt_autoclose int fd = mt_sink_backlog(sink) > MAX_BACKLOG_BYTES
                              ? -ENOBUFS
                              : open_requested(collector, sink, is_trusted, request);
    struct stat status = { 0 };
    int error = fd < 0 ? -fd : fstat(fd, &status) != 0 ? errno : 0;
    const char *refusal = error ? strerror(error) : "";

    MtEncoder encoder = mt_encoder_for(sink);
    MtWriter *writer = mt_encoder_room(&encoder, MT_CHUNK_PIECE, 0);
    mt_writer_varint(writer, request->number[MT_ASK_PIECE_ID]);
    mt_writer_varint(writer, (uint64_t)status.st_size);
    mt_writer_varint(writer, offset);
    mt_writer_varint(writer, strlen(refusal));
    mt_writer_bytes(writer, refusal, strlen(refusal));
    if (!error && offset < (uint64_t)status.st_size) {
        ssize_t size = pread(fd, &writer->data[writer->size], MT_MAX_PIECE_BYTES, (off_t)offset);
        writer->size += size > 0 ? (size_t)size : 0;
    }
    mt_encoder_flush(&encoder);
}
