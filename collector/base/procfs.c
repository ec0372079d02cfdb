#include "collector/base/procfs.h"

#include "collector/base/autoclose.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_usable(void)
{
    static int usable = -1;
    if (usable < 0) {
        char link[24] = "";
        const char *text = link;
        uint64_t pid;
        usable = readlink("/proc/self", link, sizeof link - 1) > 0 &&
                 mt_text_read_number(&text, 10, &pid) && pid == (uint64_t)getpid();
    }
    return usable;
}

int mt_procfs_open(uint32_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    errno = ESRCH;
    return is_usable() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* Closes `opened_fd`, which may be -1. */
static bool read_text(int opened_fd, char *text, size_t capacity)
{
    mt_autoclose int fd = opened_fd;
    ssize_t size = fd < 0 ? -1 : read(fd, text, capacity - 1);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool mt_read_text_file(const char *path, char *text, size_t capacity)
{
    return read_text(open(path, O_RDONLY | O_CLOEXEC), text, capacity);
}

bool mt_procfs_read_text(uint32_t pid, const char *name, char *text, size_t capacity)
{
    return read_text(mt_procfs_open(pid, name), text, capacity);
}

bool mt_procfs_read_executable(uint32_t pid, char *path, size_t capacity)
{
    mt_autoclose int fd = mt_procfs_open(pid, "");
    ssize_t size = fd < 0 ? -1 : readlinkat(fd, "exe", path, capacity - 1);
    path[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* The first two numbers of statm: pages mapped and resident. */
static bool read_pages(uint32_t pid, uint64_t pages[2])
{
    char line[64];
    const char *text = line;
    return mt_procfs_read_text(pid, "statm", line, sizeof line) &&
           mt_text_read_number(&text, 10, &pages[0]) && *text++ == ' ' &&
           mt_text_read_number(&text, 10, &pages[1]);
}

uint64_t mt_procfs_rss_bytes(uint32_t pid)
{
    uint64_t pages[2];
    if (!read_pages(pid, pages) ||
        (!pages[0] && !read_pages(mt_procfs_find_living_task(pid), pages)))
        return 0;
    return pages[1] * (uint64_t)sysconf(_SC_PAGESIZE);
}

bool mt_procfs_is_alive(uint32_t pid)
{
    uint64_t pages[2];
    if (!is_usable())
        return pid && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
    return read_pages(pid, pages) && pages[0];
}

bool mt_procfs_may_inspect(uint32_t pid, uint32_t uid)
{
    if (uid == 0 || uid == geteuid())
        return true;
    mt_autoclose int fd = mt_procfs_open(pid, "");
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == uid;
}

bool mt_procfs_describe(uint32_t pid, MtGreeting *out)
{
    MtTaskStatus status;
    char text[512];
    uint64_t parent = 0;
    if (!mt_procfs_read_status(pid, &status) ||
        !mt_procfs_read_text(pid, "status", text, sizeof text))
        return false;
    mt_procfs_find_number(text, "\nPPid:", 10, &parent);
    out->parent_pid = (uint32_t)parent;
    out->page_bytes = (uint32_t)getpagesize();
    mt_text_copy(out->name, sizeof out->name, status.name);
    uint32_t task = mt_procfs_find_living_task(pid);
    mt_procfs_read_executable(task, out->executable, sizeof out->executable);
    mt_autoclose int fd = mt_procfs_open(task, "cmdline");
    ssize_t size = fd < 0 ? 0 : read(fd, out->command, sizeof out->command);
    out->command_bytes = size > 0 ? (uint32_t)size : 0;
    return true;
}

bool mt_procfs_visit_maps(uint32_t pid, void (*visit)(void *context, const MtMapsLine *line),
                          void *context)
{
    mt_autoclose int fd = mt_procfs_open(pid, "maps");
    MtMapsReader reader = { 0 };
    bool has_any = false;
    char buffer[4096];
    for (ssize_t got; fd >= 0 && (got = read(fd, buffer, sizeof buffer)) > 0; has_any = true) {
        const char *text = buffer;
        size_t size = (size_t)got;
        for (MtMapsLine line; mt_maps_read_line(&reader, &text, &size, &line);)
            visit(context, &line);
    }
    return has_any;
}

int mt_procfs_search_maps(uint32_t pid, uint64_t address, MtMapsSearch *search)
{
    mt_autoclose int fd = mt_procfs_open(pid, "maps");
    if (fd < 0)
        return -ENOENT;
    mt_maps_search_start(search, address);
    while (!search->done) {
        char text[4096];
        ssize_t size = read(fd, text, sizeof text);
        if (size <= 0)
            return size ? -errno : 0;
        mt_maps_search_feed(search, text, (size_t)size);
    }
    return 0;
}

static DIR *open_folder(uint32_t pid, const char *name)
{
    mt_autoclose int fd = mt_procfs_open(pid, name);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (folder)
        mt_steal_fd(&fd);
    return folder;
}

/* The next entry whose name is a number, or NULL. */
static const char *next_number(DIR *folder, uint64_t *out)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *text = entry->d_name;
        if (mt_text_read_number(&text, 10, out))
            return entry->d_name;
    }
    return NULL;
}

int mt_procfs_count_descriptors(uint32_t pid)
{
    DIR *folder = open_folder(pid, "fd");
    if (!folder)
        return -1;
    /* Since Linux 6.2 the folder's size is the count. */
    struct stat status;
    int count = fstat(dirfd(folder), &status) == 0 ? (int)status.st_size : 0;
    if (!count) {
        for (uint64_t fd; next_number(folder, &fd);)
            count++;
    }
    closedir(folder);
    return count;
}

bool mt_procfs_add_tasks(uint32_t pid, MtTasks *tasks)
{
    DIR *folder = open_folder(pid, "task");
    if (!folder)
        return false;
    uint32_t known = tasks->count;
    bool fits = true;
    for (uint64_t tid; fits && next_number(folder, &tid);) {
        uint32_t i = 0;
        while (i < known && tasks->items[i] != tid)
            i++;
        if (i == known && (fits = mt_array_reserve(tasks, tasks->count + 1)))
            tasks->items[tasks->count++] = (uint32_t)tid;
    }
    closedir(folder);
    return fits;
}

uint32_t mt_procfs_find_living_task(uint32_t pid)
{
    if (mt_procfs_is_alive(pid))
        return pid;
    MtTasks tasks = { 0 };
    mt_procfs_add_tasks(pid, &tasks);
    uint32_t living = 0;
    for (uint32_t i = 0; !living && i < tasks.count; i++)
        living = mt_procfs_is_alive(tasks.items[i]) ? tasks.items[i] : 0;
    mt_array_clear(&tasks);
    return living;
}

bool mt_procfs_find_number(const char *text, const char *label, unsigned base, uint64_t *out)
{
    if (!(text = strstr(text, label)))
        return false;
    text += strlen(label);
    text += strspn(text, " \t");
    return mt_text_read_number(&text, base, out);
}

void mt_procfs_visit_epoll_data(uint32_t pid, void (*visit)(void *context, uint64_t data),
                                void *context)
{
    DIR *folder = open_folder(pid, "fd");
    uint64_t number;
    for (const char *name; folder && (name = next_number(folder, &number));) {
        char text[160] = "";
        if (readlinkat(dirfd(folder), name, text, sizeof text - 1) <= 0 ||
            strcmp(text, "anon_inode:[eventpoll]") != 0)
            continue;
        snprintf(text, sizeof text, "/proc/%u/fdinfo/%u", pid, (unsigned)number);
        FILE *info = fopen(text, "re");
        while (info && fgets(text, sizeof text, info)) {
            if (mt_procfs_find_number(text, " data:", 16, &number))
                visit(context, number);
        }
        if (info)
            fclose(info);
    }
    if (folder)
        closedir(folder);
}

bool mt_procfs_read_status(uint32_t pid, MtTaskStatus *out)
{
    enum { FIRST_AFTER_NAME = 3, START_TIME = 22, RSS = 24, STACK_START = 28, EXIT_CODE = 52 };
    char line[1024];
    if (!mt_procfs_read_text(pid, "stat", line, sizeof line))
        return false;
    /* The name may hold anything, brackets too. */
    const char *name = strchr(line, '(');
    char *text = strrchr(line, ')');
    if (!name || !text || text < name || !text[1])
        return false;
    *text++ = '\0';
    *out = (MtTaskStatus){ .pid = pid };
    mt_text_copy(out->name, sizeof out->name, name + 1);
    for (unsigned field = FIRST_AFTER_NAME; text; field++, text = strchr(text + 1, ' ')) {
        uint64_t value = 0;
        mt_text_read_number(&(const char *){ text + 1 }, 10, &value);
        if (field == START_TIME)
            out->started = value;
        else if (field == RSS)
            out->rss_kib = (uint32_t)(value * ((uint64_t)sysconf(_SC_PAGESIZE) / 1024));
        else if (field == STACK_START)
            out->stack_start = value;
        else if (field == EXIT_CODE)
            out->exit_status = (int)value;
    }
    return true;
}

void mt_procfs_visit_processes(void (*visit)(void *context, const MtTaskStatus *status),
                               void *context)
{
    DIR *folder = opendir("/proc");
    MtTaskStatus status;
    for (uint64_t pid; folder && next_number(folder, &pid);) {
        if (mt_procfs_read_status((uint32_t)pid, &status))
            visit(context, &status);
    }
    if (folder)
        closedir(folder);
}

void mt_procfs_close_all_but(int kept_fd)
{
    DIR *folder = open_folder((uint32_t)getpid(), "fd");
    for (uint64_t fd; folder && next_number(folder, &fd);) {
        if (fd > STDERR_FILENO && (int)fd != kept_fd && (int)fd != dirfd(folder))
            close((int)fd);
    }
    if (folder)
        closedir(folder);
}

void mt_procfs_claim_no_favour(void)
{
    mt_autoclose int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)!write(fd, "0", 1);
}
