#include "collector/snapshots/earlier-runs.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "common/chunk.h"
#include "common/record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    EMPTY_CHUNK_BYTES = 8,
    OPENING_BYTES = 1024, /* Enough for a segment record. */
    LONG_RUN_MS = 3600 * 1000,
    NAME_BYTES = PATH_MAX + 16,
};

/* What the start and the end of a capture tell. It is zero for any other file. */
typedef struct {
    uint64_t collector;
    uint64_t duration_ms;
    bool has_death;
} Run;

static void write_death_and_end(uint8_t out[2 * EMPTY_CHUNK_BYTES])
{
    MtWriter writer = mt_writer(out, 2 * EMPTY_CHUNK_BYTES);
    mt_chunk_write(&writer, &(MtChunk){ .kind = MT_CHUNK_DEATH });
    mt_chunk_write(&writer, &(MtChunk){ .kind = MT_CHUNK_END });
}

ssize_t mt_earlier_run_note_death(int fd)
{
    uint8_t tail[2 * EMPTY_CHUNK_BYTES];
    write_death_and_end(tail);
    errno = ENOSPC;
    bool is_written =
        lseek(fd, -EMPTY_CHUNK_BYTES, SEEK_CUR) >= 0 && write(fd, tail, sizeof tail) == sizeof tail;
    return is_written ? EMPTY_CHUNK_BYTES : -errno;
}

/* A capture with no end counts too: its collector was killed as well, or the device went down. */
static bool ends_in_death(int fd, off_t size)
{
    uint8_t tail[2 * EMPTY_CHUNK_BYTES], death[sizeof tail];
    write_death_and_end(death);
    return pread(fd, tail, sizeof tail, size - (off_t)sizeof tail) != sizeof tail ||
           memcmp(tail, death, sizeof tail) == 0 ||
           memcmp(&tail[EMPTY_CHUNK_BYTES], &death[EMPTY_CHUNK_BYTES], EMPTY_CHUNK_BYTES) != 0;
}

/* A capture may be huge, compressed and cut off, so its length in time is not read from its events:
 * it runs from the start of its collector to the file's last change. */
static Run read_run(const char *path)
{
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    uint8_t opening[OPENING_BYTES];
    ssize_t size = fd < 0 ? 0 : pread(fd, opening, sizeof opening, 0);
    MtCursor input = mt_cursor(opening, size > 0 ? (size_t)size : 0);
    struct stat status;
    if (mt_stream_read_header(&input) != 0 || fstat(fd, &status) != 0)
        return (Run){ 0 };
    Run run = { .has_death = ends_in_death(fd, status.st_size) };
    MtChunk chunk;
    if (mt_chunk_read(&input, sizeof opening, &chunk) != 0 || chunk.codec != MT_CODEC_NONE)
        return run;
    MtRecord segment;
    input = mt_cursor(chunk.payload, chunk.payload_bytes);
    if (mt_record_read(&input, &segment) != 0 || segment.type != MT_RECORD_SEGMENT)
        return run;
    uint64_t changed_ms =
        (uint64_t)status.st_mtim.tv_sec * 1000 + (uint32_t)status.st_mtim.tv_nsec / 1000000;
    uint64_t opened_ms = segment.number[MT_SEGMENT_WALL_MS];
    run.collector = segment.number[MT_SEGMENT_COLLECTOR];
    run.duration_ms =
        segment.number[MT_SEGMENT_TICK] + (changed_ms > opened_ms ? changed_ms - opened_ms : 0);
    return run;
}

static void choose_name(const char *path, const Run *run, char out[NAME_BYTES])
{
    snprintf(out, NAME_BYTES, "%s.death", path);
    if (run->has_death && access(out, F_OK) != 0)
        return;
    snprintf(out, NAME_BYTES, "%s.later-death", path);
    if (run->has_death &&
        (run->duration_ms >= LONG_RUN_MS || run->duration_ms >= read_run(out).duration_ms))
        return;
    snprintf(out, NAME_BYTES, "%s.previous", path);
}

int mt_earlier_run_set_aside(const char *path)
{
    Run run = read_run(path);
    char name[NAME_BYTES], older[NAME_BYTES], older_name[NAME_BYTES + 2];
    choose_name(path, &run, name);
    if (rename(path, name) != 0)
        return -errno;
    snprintf(older, sizeof older, "%s.1", path);
    snprintf(older_name, sizeof older_name, "%s.1", name);
    unlink(older_name);
    if (run.collector && read_run(older).collector == run.collector &&
        rename(older, older_name) != 0)
        return -errno;
    if (run.has_death)
        mt_notice("the run before this one did not end normally; its capture is now %s", name);
    return 0;
}
