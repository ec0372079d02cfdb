#include "collector/snapshots/output.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/snapshots/content.h"
#include "collector/snapshots/earlier-runs.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The collector of the run just before may still be on its way out. */
enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_US = 20000, OPEN_ATTEMPTS = 4, SUMMARY_MS = 60000 };

void mt_output_init(MtOutput *output, MtStream *stream)
{
    output->stream = stream;
    output->sink.fd = -1;
}

static bool fail(MtOutput *output, const char *reason)
{
    mt_notice("cannot write %s: %s", output->path, reason);
    output->has_failed = true;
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

static void start_segment(MtOutput *output, int fd)
{
    mt_sink_init(&output->sink, fd, true);
    if (output->half_bytes && output->is_regular)
        output->sink.limit_bytes = output->half_bytes;
    mt_stream_attach(output->stream, &output->sink, 0);
    mt_stream_serve(output->stream, &output->sink);
}

static void name_beside(const MtOutput *output, const char *suffix, char out[PATH_MAX + 8])
{
    snprintf(out, PATH_MAX + 8, "%s%s", output->path, suffix);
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

/* While we waited for its lock, the run that held it may have given the file another name. */
static bool is_at_path(const MtOutput *output, int fd, struct stat *file)
{
    struct stat named;
    return fstat(fd, file) == 0 && stat(output->path, &named) == 0 &&
           named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static bool set_aside(MtOutput *output)
{
    int error = mt_earlier_run_set_aside(output->path);
    if (!error)
        return true;
    char reason[128];
    snprintf(reason, sizeof reason, "what it holds cannot be set aside (%s); move or empty it",
             strerror(-error));
    return fail(output, reason);
}

/* Leaves `*out` at -1 if the file was not the one to write to, and the next will be. */
static bool try_to_open(MtOutput *output, int *out)
{
    const char *path = output->path;
    /* O_NONBLOCK refuses a pipe that nobody reads, instead of hanging on it. */
    mt_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        return fail(output, strerror(errno));
    output->is_regular = S_ISREG(status.st_mode);
    if (output->is_regular) {
        char real[PATH_MAX];
        if (is_planted(path, &status))
            return fail(output, "it belongs to another user");
        if (realpath(path, real))
            mt_text_copy(output->path, sizeof output->path, real);
        if (!lock(fd))
            return fail(output, "another run is recording to it");
        if (!is_at_path(output, fd, &status))
            return true;
        fchmod(fd, status.st_mode & 0700);
        if (status.st_size)
            return set_aside(output);
    }
    *out = mt_steal_fd(&fd);
    return true;
}

bool mt_output_open(MtOutput *output, const char *path, uint64_t limit_bytes)
{
    mt_text_copy(output->path, sizeof output->path, path);
    output->half_bytes = limit_bytes / 2;
    int fd = -1;
    for (unsigned attempt = 0; fd < 0; attempt++) {
        if (attempt == OPEN_ATTEMPTS)
            return fail(output, "another run is recording to it");
        if (!try_to_open(output, &fd))
            return false;
    }
    start_segment(output, fd);
    mt_output_write(output, false);
    return mt_output_is_open(output);
}

bool mt_output_is_open(const MtOutput *output)
{
    return output->sink.fd >= 0;
}

bool mt_output_has_failed(const MtOutput *output)
{
    return output->has_failed;
}

bool mt_output_looks_complete(const MtOutput *output)
{
    return mt_output_is_open(output) && output->sink.has_end && !output->is_summary;
}

bool mt_output_is_full(const MtOutput *output)
{
    return mt_output_is_open(output) && output->sink.is_full && !output->is_summary;
}

static void release(MtOutput *output)
{
    if (!output->is_summary)
        mt_stream_detach(output->stream, &output->sink);
    mt_sink_clear(&output->sink);
    if (close(mt_steal_fd(&output->sink.fd)) != 0 && !output->sink.error)
        output->sink.error = -errno;
    if (output->sink.error)
        fail(output, strerror(-output->sink.error));
}

/* Makes the file FILE.1, and returns a new FILE. That name is never missing or unlocked. */
static int replace_file(MtOutput *output)
{
    char older[PATH_MAX + 8];
    char fresh[PATH_MAX + 8];
    name_beside(output, ".1", older);
    name_beside(output, ".new", fresh);
    unlink(older);
    unlink(fresh);
    mt_autoclose int fd = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || !lock(fd) ||
        (link(output->path, older) != 0 && rename(output->path, older) != 0) ||
        rename(fresh, output->path) != 0)
        return -errno;
    return mt_steal_fd(&fd);
}

static void look_for_death(MtOutput *output)
{
    for (const MtProcess *process = output->stream->sources.model->processes; process;
         process = process->next)
        output->has_seen_death |=
            mt_process_has_died(process) || mt_process_has_failed_gravely(process);
}

/* The file has just got an end chunk. This tells the next run what the capture is worth. */
static void note_death(MtOutput *output)
{
    if (!output->has_seen_death || output->sink.error)
        return;
    ssize_t size = mt_earlier_run_note_death(output->sink.fd);
    if (size < 0)
        output->sink.error = (int)size;
    else
        output->sink.total_bytes += (size_t)size;
}

static void write_summary(MtOutput *output)
{
    output->summary_ms = mt_clock.now_ms;
    int64_t size =
        lseek(output->sink.fd, 0, SEEK_SET) == 0
            ? mt_content_write(output->stream, output->sink.fd, MT_REASON_TIMER, output->half_bytes)
            : -errno;
    if (size < 0 || ftruncate(output->sink.fd, size) != 0)
        output->sink.error = size < 0 ? (int)size : -errno;
    note_death(output);
}

static void rotate(MtOutput *output)
{
    mt_sink_add_end(&output->sink);
    mt_sink_write(&output->sink);
    int fd = output->sink.error ? output->sink.error : replace_file(output);
    if (fd < 0) {
        output->sink.error = fd;
        return;
    }
    release(output);
    start_segment(output, fd);
    if (!output->sink.is_full && output->sink.total_bytes <= output->half_bytes / 4 * 3)
        return;
    mt_notice("the totals fill most of MEMTRACE_OUTPUT_SIZE, so %s has no events", output->path);
    mt_stream_detach(output->stream, &output->sink);
    mt_sink_clear(&output->sink);
    output->is_summary = true;
    write_summary(output);
}

void mt_output_write(MtOutput *output, bool complete)
{
    if (!mt_output_is_open(output))
        return;
    look_for_death(output);
    if (output->is_summary) {
        if ((complete && !output->sink.has_end) ||
            mt_clock.now_ms - output->summary_ms >= SUMMARY_MS)
            write_summary(output);
        output->sink.has_end = complete;
    } else if (output->sink.is_full) {
        rotate(output);
    }
    bool ends = complete && output->is_regular && !output->is_summary && !output->sink.has_end;
    if (ends)
        mt_sink_add_end(&output->sink);
    mt_sink_write(&output->sink);
    if (ends)
        note_death(output);
    if (output->sink.error)
        release(output);
}

void mt_output_close(MtOutput *output)
{
    if (!mt_output_is_open(output))
        return;
    mt_stream_flush(output->stream);
    mt_stream_relieve(output->stream);
    output->sink.has_end &= !output->is_summary;
    mt_output_write(output, true);
    if (!mt_output_is_open(output))
        return;
    if (!output->is_regular)
        mt_sink_add_end(&output->sink);
    mt_sink_write(&output->sink);
    release(output);
}
