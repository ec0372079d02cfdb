#include "collector/snapshots/saver.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/snapshots/content.h"
#include "collector/stream/merge-exited.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { SEND_LIMIT_SECONDS = 10, RESERVE_BYTES = 128 << 10 };

void mt_saver_keep_reserve(MtSaver *saver)
{
    if (saver->reserve)
        return;
    void *memory = mmap(NULL, RESERVE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    saver->reserve = memory == MAP_FAILED ? NULL : memory;
}

void mt_saver_spend_reserve(MtSaver *saver)
{
    if (saver->reserve)
        munmap(saver->reserve, RESERVE_BYTES);
    saver->reserve = NULL;
}

/* The child lets go of the tables that change most, or memory that is short would be copied. */
static pid_t start_child(MtSaver *saver, int kept_fd)
{
    mt_registry_read_rings(saver->registry);
    mt_registry_count_generations(saver->registry);
    pid_t child = fork();
    if (child != 0)
        return child;
    for (MtProcess *process = saver->registry->model->processes; process; process = process->next) {
        if (process->running)
            mt_blocks_clear(&process->running->blocks);
    }
    /* This copy has no viewer to wait for, and a burst of ended processes might not fit. */
    mt_merge_exited(&saver->stream->sources, UINT32_MAX);
    mt_procfs_close_all_but(kept_fd);
    return 0;
}

static MtSaved save(MtSaver *saver, MtStoreOrder order)
{
    int64_t size = mt_store_save(saver->stream, &order);
    return (MtSaved){ size, order.run };
}

void mt_saver_start_saving(MtSaver *saver, const MtStoreOrder *order)
{
    saver->is_saving = true;
    int ends[2] = { -1, -1 };
    saver->writer = pipe2(ends, O_CLOEXEC) == 0 ? start_child(saver, ends[1]) : -1;
    if (saver->writer <= 0)
        saver->result = save(saver, *order);
    if (saver->writer == 0)
        _exit(write(ends[1], &saver->result, sizeof saver->result) != sizeof saver->result);
    saver->result_fd = ends[0];
    mt_close_if_open(&ends[1]);
}

bool mt_saver_is_saving(const MtSaver *saver)
{
    return saver->is_saving;
}

bool mt_saver_take_result(MtSaver *saver, bool waits, MtSaved *out)
{
    if (saver->sender > 0 && waitpid(saver->sender, NULL, WNOHANG) != 0)
        saver->sender = 0;
    if (!saver->is_saving ||
        (saver->writer > 0 && waitpid(saver->writer, NULL, waits ? 0 : WNOHANG) == 0))
        return false;
    /* It may have been the OOM killer's choice. */
    if (saver->writer > 0 &&
        read(saver->result_fd, &saver->result, sizeof saver->result) != sizeof saver->result)
        saver->result.size = -EINTR;
    mt_close_if_open(&saver->result_fd);
    saver->is_saving = false;
    *out = saver->result;
    return true;
}

bool mt_saver_send(MtSaver *saver, int fd, uint64_t limit_bytes)
{
    if (saver->sender > 0 && waitpid(saver->sender, NULL, WNOHANG) == 0)
        return false;
    const struct timeval limit = { .tv_sec = SEND_LIMIT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if ((saver->sender = start_child(saver, fd)) == 0)
        _exit(mt_content_write(saver->stream, fd, MT_REASON_DUMP, limit_bytes) < 0);
    return saver->sender > 0;
}
