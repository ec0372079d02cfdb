#include "collector/base/process-name.h"

#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "common/text.h"

#include <string.h>
#include <unistd.h>

enum { MAX_LISTED = 12 };

typedef struct {
    const char *word;
    uint32_t pid;
    unsigned count;
    MtWriter list;
} Search;

static bool is_named(const char *path, const char *word)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash && !strchr(word, '/') ? slash + 1 : path, word) == 0;
}

/* The kernel keeps only the start of a long name, so the paths are tried too. */
static bool matches(const MtTaskStatus *status, const char *word)
{
    char path[MT_PATH_BYTES];
    return strcmp(status->name, word) == 0 ||
           (mt_procfs_read_text(status->pid, "cmdline", path, sizeof path) &&
            is_named(path, word)) ||
           (mt_procfs_read_executable(status->pid, path, sizeof path) && is_named(path, word));
}

static void consider(void *context, const MtTaskStatus *status)
{
    Search *search = context;
    if (status->pid == (uint32_t)getpid() || !matches(status, search->word) ||
        !mt_procfs_find_living_task(status->pid))
        return;
    search->pid = status->pid;
    if (++search->count <= MAX_LISTED) {
        mt_text_add(&search->list, search->count > 1 ? ", " : "");
        mt_text_number(&search->list, status->pid, 10);
        mt_text_add(&search->list, " (");
        mt_text_number(&search->list, status->rss_kib, 10);
        mt_text_add(&search->list, " KiB)");
    }
}

/* A thread's id stands for its process. */
static uint32_t find_by_number(const char *word, uint64_t number)
{
    char status[512];
    uint64_t pid = 0;
    if (number > INT32_MAX || !mt_procfs_read_text(number, "status", status, sizeof status) ||
        !mt_procfs_find_number(status, "\nTgid:", 10, &pid))
        mt_notice("there is no process %s%s", word,
                  access("/proc/self", F_OK) == 0 ? "" : "; is /proc mounted?");
    else if (!mt_procfs_find_living_task((uint32_t)pid))
        mt_notice("process %s has ended, or is a thread of the kernel", word);
    else
        return (uint32_t)pid;
    return 0;
}

uint32_t mt_process_name_find(const char *word)
{
    const char *rest = word;
    uint64_t number;
    if (mt_text_read_number(&rest, 10, &number) && !*rest)
        return find_by_number(word, number);

    char list[MAX_LISTED * 32] = "";
    Search search = { .word = word, .list = mt_writer(list, sizeof list) };
    mt_procfs_visit_processes(consider, &search);
    if (!search.count)
        mt_notice("no running process is named %s", word);
    else if (search.count > 1)
        mt_notice("%u processes are named %s; give one of their numbers: %s%s", search.count, word,
                  list, search.count > MAX_LISTED ? ", ..." : "");
    return search.count == 1 ? search.pid : 0;
}
