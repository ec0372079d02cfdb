#include "collector/snapshots/saver.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "collector/snapshots/content.h"
#include "collector/stream/merge-exited.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { SEND_LIMIT_SECONDS = 10 };

static bool is_saving;
static pid_t saver;
static int result_fd = -1;
static MtSaved result;
static pid_t sender;

/* The child lets go of the tables that change most, or memory that is short would be copied. */
static pid_t start_child(int kept_fd)
{
    mt_registry_read_rings();
    mt_registry_count_generations();
    pid_t child = fork();
    if (child != 0)
        return child;
    for (MtProcess *process = mt_processes; process; process = process->next) {
        if (process->running)
            mt_blocks_clear(&process->running->blocks);
    }
    /* This copy has no viewer to wait for, and a burst of ended processes might not fit. */
    mt_fold_exited(UINT32_MAX);
    mt_procfs_close_all_but(kept_fd);
    return 0;
}

static MtSaved save(MtStoreOrder order)
{
    int64_t size = mt_store_save(&order);
    return (MtSaved){ size, order.run };
}

void mt_saver_start_saving(const MtStoreOrder *order)
{
    is_saving = true;
    int ends[2] = { -1, -1 };
    saver = pipe2(ends, O_CLOEXEC) == 0 ? start_child(ends[1]) : -1;
    if (saver <= 0)
        result = save(*order);
    if (saver == 0)
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    result_fd = ends[0];
    mt_close_if_open(&ends[1]);
}

bool mt_saver_is_saving(void)
{
    return is_saving;
}

bool mt_saver_take_result(bool waits, MtSaved *out)
{
    if (sender > 0 && waitpid(sender, NULL, WNOHANG) != 0)
        sender = 0;
    if (!is_saving || (saver > 0 && waitpid(saver, NULL, waits ? 0 : WNOHANG) == 0))
        return false;
    /* It may have been the OOM killer's choice. */
    if (saver > 0 && read(result_fd, &result, sizeof result) != sizeof result)
        result.size = -EINTR;
    mt_close_if_open(&result_fd);
    is_saving = false;
    *out = result;
    return true;
}

bool mt_saver_send(int fd, uint64_t limit_bytes)
{
    if (sender > 0 && waitpid(sender, NULL, WNOHANG) == 0)
        return false;
    const struct timeval limit = { .tv_sec = SEND_LIMIT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if ((sender = start_child(fd)) == 0)
        _exit(mt_content_write(fd, MT_REASON_DUMP, limit_bytes) < 0);
    return sender > 0;
}
