#include "collector/ingest/orphans.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "common/ring.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#define RING_PREFIX MT_SHARED_NAME "-ring"

/* The numbers that follow the prefix in a ring's name, each after a dash. */
enum { LAYOUT, COLLECTOR, PROCESS, FILTERS, SESSION, NAME_FIELDS };

/* A kernel before 5.9 says only that there is a filter. */
enum { UNCOUNTED_FILTERS = 9999 };

typedef struct {
    uint64_t address;
    uint64_t fields[NAME_FIELDS];
} Ring;

static uint64_t count_filters(uint32_t task)
{
    char status[4096] = "";
    uint64_t mode = 0, count = 0;
    mt_procfs_read_text(task, "status", status, sizeof status);
    mt_procfs_find_number(status, "\nSeccomp:", 10, &mode);
    mt_procfs_find_number(status, "\nSeccomp_filters:", 10, &count);
    bool is_cut_off = strlen(status) == sizeof status - 1;
    return (mode || is_cut_off) && !count ? UNCOUNTED_FILTERS : count;
}

void mt_orphans_name_ring(uint32_t pid, uint64_t session, char out[MT_SHARED_NAME_BYTES])
{
    const uint64_t fields[NAME_FIELDS] = {
        [LAYOUT] = MT_LAYOUT_VERSION,
        [COLLECTOR] = (uint64_t)getpid(),
        [PROCESS] = pid,
        [FILTERS] = count_filters(pid),
        [SESSION] = session,
    };
    MtWriter name = mt_writer(out, MT_SHARED_NAME_BYTES);
    mt_text_add(&name, RING_PREFIX);
    for (size_t i = 0; i < NAME_FIELDS; i++) {
        mt_text_add(&name, "-");
        mt_text_number(&name, fields[i], 10);
    }
}

static bool parse_ring(const char *line, Ring *out)
{
    const char *name = strstr(line, RING_PREFIX);
    if (!name || !strstr(line, " rw-s ") || !mt_text_read_number(&line, 16, &out->address))
        return false;
    name += strlen(RING_PREFIX);
    for (size_t i = 0; i < NAME_FIELDS; i++) {
        if (*name++ != '-' || !mt_text_read_number(&name, 10, &out->fields[i]))
            return false;
    }
    return true;
}

/* Looks in the map of `mapper` for the ring that was made for `pid`. */
static bool find_ring(uint32_t mapper, uint32_t pid, Ring *out)
{
    mt_autoclose int fd = mt_procfs_open(mapper, "maps");
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    if (!maps)
        return false;
    mt_steal_fd(&fd);
    bool is_found = false;
    for (char line[256]; !is_found && fgets(line, sizeof line, maps);)
        is_found = parse_ring(line, out) && out->fields[PROCESS] == pid;
    fclose(maps);
    return is_found;
}

/* A collector maps the ring too. One that is closed to us is taken to be alive. */
static bool has_collector(uint32_t pid, const Ring *ring)
{
    uint32_t collector = (uint32_t)ring->fields[COLLECTOR] & INT32_MAX;
    if (kill((pid_t)collector, 0) != 0)
        return errno != ESRCH;
    mt_autoclose int maps = mt_procfs_open(collector, "maps");
    return maps < 0 ? mt_procfs_is_alive(collector) : find_ring(collector, pid, &(Ring){ 0 });
}

static bool find_orphaned_ring(uint32_t pid, Ring *out)
{
    return find_ring(pid, pid, out) && !has_collector(pid, out);
}

uint32_t mt_orphans_find_collector(uint32_t pid, MtSession *out)
{
    Ring ring;
    if (!find_ring(mt_procfs_find_living_task(pid), pid, &ring) || !has_collector(pid, &ring))
        return 0;
    mt_autoclose int folder = mt_procfs_open((uint32_t)ring.fields[COLLECTOR], "");
    struct stat status = { 0 };
    fstat(folder, &status);
    *out = (MtSession){ .uid = status.st_uid, .name = ring.fields[SESSION] };
    return (uint32_t)ring.fields[COLLECTOR];
}

typedef struct {
    void (*visit)(void *context, const MtOrphan *orphan);
    void *context;
} Search;

static void examine(void *context, const MtTaskStatus *status)
{
    const Search *search = context;
    Ring ring;
    if (find_orphaned_ring(status->pid, &ring))
        search->visit(search->context,
                      &(MtOrphan){ status->pid, status->name, ring.fields[SESSION] });
}

void mt_orphans_visit(void (*visit)(void *context, const MtOrphan *orphan), void *context)
{
    mt_procfs_visit_processes(examine, &(Search){ visit, context });
}

/* The filters that it had when it joined have let it join. Any thread may have added another. */
static bool has_new_filter(uint32_t pid, uint64_t known_count)
{
    MtTasks tasks = { 0 };
    bool has_new = known_count == UNCOUNTED_FILTERS || !mt_procfs_add_tasks(pid, &tasks);
    for (uint32_t i = 0; i < tasks.count; i++)
        has_new |= count_filters(tasks.items[i]) > known_count;
    mt_array_clear(&tasks);
    return has_new;
}

/* The last two words take each allocation off its fast path, to where it looks at the first. */
static bool write_invitation(int memory_fd, uint64_t ring_address)
{
    static const size_t words[] = { offsetof(MtRing, invited), offsetof(MtRing, stalled),
                                    offsetof(MtRing, paused) };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const uint32_t value = i == 0 ? MT_RING_INVITATION : 1;
        if (pwrite(memory_fd, &value, sizeof value, (off_t)(ring_address + words[i])) !=
            sizeof value)
            return false;
    }
    return true;
}

/* Returns why it cannot, or NULL. */
static const char *send_invitation(uint32_t pid)
{
    /* The descriptor stays with this address space. So the ring is looked up again after the open,
     * and an exec at any moment cannot make the write land in another program. */
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/mem", pid);
    mt_autoclose int memory_fd = open(path, O_WRONLY | O_CLOEXEC);
    int error = errno;
    Ring ring;
    if (!find_orphaned_ring(pid, &ring))
        return NULL;
    if (memory_fd < 0)
        return strerror(error);
    if (ring.fields[LAYOUT] != MT_LAYOUT_VERSION)
        return "its libmemtrace.so is of another version";
    if (has_new_filter(pid, ring.fields[FILTERS]))
        return "its seccomp filter might kill it for joining";
    return write_invitation(memory_fd, ring.address) ? NULL : strerror(errno);
}

static void invite(void *session, const MtOrphan *orphan)
{
    const char *obstacle =
        orphan->session == *(const uint64_t *)session ? send_invitation(orphan->pid) : NULL;
    if (obstacle)
        mt_notice("%s (pid %u) has lost its collector and cannot be taken back: %s", orphan->name,
                  orphan->pid, obstacle);
}

void mt_orphans_invite(uint64_t session)
{
    mt_orphans_visit(invite, &session);
}
