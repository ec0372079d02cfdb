#include "collector/output.h"

#include "collector/autoclose.h"
#include "collector/notices.h"
#include "collector/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The collector of the run just before may still be on its way out. */
enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_US = 20000 };

static MtSink sink = { .fd = -1 };
static const char *file_path;
static bool is_regular;
static bool has_failed;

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

bool mt_output_open(const char *path)
{
    file_path = path;
    /* O_NONBLOCK refuses a pipe that nobody reads, instead of hanging on it. */
    mt_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        return fail(strerror(errno));
    is_regular = S_ISREG(status.st_mode);
    if (is_regular) {
        if (!lock(fd))
            return fail("another run is recording to it");
        if (ftruncate(fd, 0) != 0)
            return fail(strerror(errno));
        fchmod(fd, status.st_mode & 0700);
    }
    mt_sink_init(&sink, mt_steal_fd(&fd), true);
    mt_stream_attach(&sink);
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
    return mt_output_is_open() && sink.has_end;
}

static void release(void)
{
    mt_stream_detach(&sink);
    mt_sink_clear(&sink);
    if (close(mt_steal_fd(&sink.fd)) != 0 && !sink.error)
        sink.error = -errno;
    if (sink.error)
        fail(strerror(-sink.error));
}

void mt_output_write(bool complete)
{
    if (!mt_output_is_open())
        return;
    if (complete && is_regular)
        mt_sink_add_end(&sink);
    mt_sink_write(&sink);
    if (sink.error)
        release();
}

void mt_output_close(void)
{
    if (!mt_output_is_open())
        return;
    sink.wants_end = true;
    mt_stream_serve(&sink);
    release();
}
