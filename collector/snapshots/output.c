#include "collector/snapshots/output.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/snapshots/content.h"
#include "collector/stream/stream.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The collector of the run just before may still be on its way out. */
enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_US = 20000, SUMMARY_MS = 60000 };

static MtSink sink = { .fd = -1 };
static const char *file_path;
static uint64_t half_bytes; /* Of the cap, for each of two files. */
static bool is_regular;
static bool has_failed;

/* The totals alone fill a file, so it gets no events, and is written afresh now and then. */
static bool is_summary;
static uint64_t summary_ms;

static bool fail(const char *reason)
{
    mt_notice("cannot write %s: %s", file_path, reason);
    has_failed = true;
    return false;
}

static bool lock(int fd)
{
    for (unsigned attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        /* A file system without locks is still good for writing. */
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(LOCK_PAUSE_US);
    }
    return false;
}

static void start_segment(int fd)
{
    mt_sink_init(&sink, fd, true);
    if (half_bytes && is_regular)
        sink.limit_bytes = half_bytes;
    mt_stream_attach(&sink);
}

static void name_beside(const char *suffix, char out[PATH_MAX + 8])
{
    snprintf(out, PATH_MAX + 8, "%s%s", file_path, suffix);
}

/* Someone else's file in a folder like /tmp, which they may have put there to read what we write.
 */
static bool is_planted(const char *path, const struct stat *file)
{
    char copy[PATH_MAX];
    mt_text_copy(copy, sizeof copy, path);
    struct stat folder;
    return file->st_uid != geteuid() && stat(dirname(copy), &folder) == 0 &&
           folder.st_mode & S_ISVTX && folder.st_uid != file->st_uid;
}

bool mt_output_open(const char *path, uint64_t limit_bytes)
{
    file_path = path;
    half_bytes = limit_bytes / 2;
    /* O_NONBLOCK refuses a pipe that nobody reads, instead of hanging on it. */
    mt_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        return fail(strerror(errno));
    is_regular = S_ISREG(status.st_mode);
    if (is_regular) {
        if (is_planted(path, &status))
            return fail("it belongs to another user");
        if (!lock(fd))
            return fail("another run is recording to it");
        if (ftruncate(fd, 0) != 0)
            return fail(strerror(errno));
        fchmod(fd, status.st_mode & 0700);
    }
    start_segment(mt_steal_fd(&fd));
    mt_output_write(false);
    return mt_output_is_open();
}

bool mt_output_is_open(void)
{
    return sink.fd >= 0;
}

bool mt_output_has_failed(void)
{
    return has_failed;
}

bool mt_output_looks_complete(void)
{
    return mt_output_is_open() && sink.has_end && !is_summary;
}

bool mt_output_is_full(void)
{
    return mt_output_is_open() && sink.is_full && !is_summary;
}

static void release(void)
{
    if (!is_summary)
        mt_stream_detach(&sink);
    mt_sink_clear(&sink);
    if (close(mt_steal_fd(&sink.fd)) != 0 && !sink.error)
        sink.error = -errno;
    if (sink.error)
        fail(strerror(-sink.error));
}

/* Makes the file FILE.1, and returns a new FILE. That name is never missing or unlocked. */
static int replace_file(void)
{
    char older[PATH_MAX + 8];
    char fresh[PATH_MAX + 8];
    name_beside(".1", older);
    name_beside(".new", fresh);
    unlink(older);
    unlink(fresh);
    mt_autoclose int fd = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || !lock(fd) || (link(file_path, older) != 0 && rename(file_path, older) != 0) ||
        rename(fresh, file_path) != 0)
        return -errno;
    return mt_steal_fd(&fd);
}

static void write_summary(void)
{
    summary_ms = mt_clock.now_ms;
    int64_t size = lseek(sink.fd, 0, SEEK_SET) == 0
                       ? mt_content_write(sink.fd, MT_REASON_TIMER, half_bytes)
                       : -errno;
    if (size < 0 || ftruncate(sink.fd, size) != 0)
        sink.error = size < 0 ? (int)size : -errno;
}

static void rotate(void)
{
    mt_sink_add_end(&sink);
    mt_sink_write(&sink);
    int fd = sink.error ? sink.error : replace_file();
    if (fd < 0) {
        sink.error = fd;
        return;
    }
    release();
    start_segment(fd);
    if (!sink.is_full && sink.total_bytes <= half_bytes / 4 * 3)
        return;
    mt_notice("the totals fill most of MEMTRACE_OUTPUT_SIZE, so %s has no events", file_path);
    mt_stream_detach(&sink);
    mt_sink_clear(&sink);
    is_summary = true;
    write_summary();
}

void mt_output_write(bool complete)
{
    if (!mt_output_is_open())
        return;
    if (is_summary) {
        if ((complete && !sink.has_end) || mt_clock.now_ms - summary_ms >= SUMMARY_MS)
            write_summary();
        sink.has_end = complete;
    } else if (sink.is_full) {
        rotate();
    }
    if (complete && is_regular && !is_summary)
        mt_sink_add_end(&sink);
    mt_sink_write(&sink);
    if (sink.error)
        release();
}

void mt_output_close(void)
{
    if (!mt_output_is_open())
        return;
    mt_stream_flush();
    sink.has_end &= !is_summary;
    mt_output_write(true);
    if (!mt_output_is_open())
        return;
    if (!is_regular)
        mt_sink_add_end(&sink);
    mt_sink_write(&sink);
    release();
}
