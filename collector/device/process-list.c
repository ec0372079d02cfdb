#include "collector/device/process-list.h"

#include "collector/base/autoclose.h"
#include "collector/base/elf-headers.h"
#include "collector/model/model.h"
#include "common/process-requests.h"
#include "common/record.h"
#include "common/text.h"

#include <stdio.h>

enum { MAX_COMMAND_BYTES = 256, MAX_USER_BYTES = 33 };

typedef struct {
    const MtDeviceHistory *device;
    bool shows_all;
    int fd;
    unsigned count;
    bool has_failed;
    uint64_t uid; /* Of the latest user who was looked up. */
    char user[MAX_USER_BYTES];
} Listing;

static uint64_t number_after(const char *status, const char *label)
{
    uint64_t number = 0;
    mt_procfs_find_number(status, label, 10, &number);
    return number;
}

/* Resident pages that are no file's and not shared, and swapped ones. statm has the first on every
 * kernel: its second number less its third. */
static uint64_t read_private_bytes(uint32_t pid, const char *status)
{
    char line[96] = "";
    uint64_t pages[3] = { 0 };
    const char *text = line;
    mt_procfs_read_text(pid, "statm", line, sizeof line);
    for (size_t i = 0; i < 3 && mt_text_read_number(&text, 10, &pages[i]) && *text; i++)
        text++;
    uint64_t resident = pages[1] > pages[2] ? pages[1] - pages[2] : 0;
    return resident * (uint64_t)getpagesize() + number_after(status, "\nVmSwap:") * 1024;
}

/* It reads the file itself, since getpwuid() does not work in a static glibc program. */
static const char *name_user(Listing *listing, uint64_t uid)
{
    if (*listing->user && listing->uid == uid)
        return listing->user;
    listing->uid = uid;
    MtWriter number = mt_writer(listing->user, sizeof listing->user);
    mt_text_number(&number, uid, 10);
    FILE *users = fopen("/etc/passwd", "re");
    for (char line[1024]; users && fgets(line, sizeof line, users);) {
        char *name_end = strchr(line, ':');
        uint64_t id;
        if (name_end && mt_procfs_find_number(name_end + 1, ":", 10, &id) && id == uid) {
            *name_end = '\0';
            mt_text_copy(listing->user, sizeof listing->user, line);
            break;
        }
    }
    if (users)
        fclose(users);
    return listing->user;
}

static bool read_file(void *fd, void *out, size_t size, uint64_t offset)
{
    return pread(*(int *)fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool is_static(uint32_t pid)
{
    mt_autoclose int fd = mt_procfs_open(pid, "exe");
    MtElfHeaders elf;
    if (fd < 0 || !mt_elf_headers_read(read_file, &fd, &elf))
        return false;
    for (unsigned i = 0; i < elf.count; i++) {
        if (elf.headers[i].p_type == PT_INTERP)
            return false;
    }
    return true;
}

static MtObstacle find_obstacle(uint32_t pid, const char *status)
{
    if (geteuid() != 0 && number_after(status, "\nUid:") != geteuid())
        return MT_OBSTACLE_OTHER_USER;
    if (number_after(status, "\nTracerPid:"))
        return MT_OBSTACLE_DEBUGGER;
    return is_static(pid) ? MT_OBSTACLE_STATIC : MT_OBSTACLE_NONE;
}

static void add_details(Listing *listing, uint32_t pid, const char *status, MtWriter *record)
{
    char command[MAX_COMMAND_BYTES];
    mt_autoclose int fd = mt_procfs_open(pid, "cmdline");
    ssize_t size = fd < 0 ? 0 : read(fd, command, sizeof command);
    mt_record_bytes(record, MT_LISTED_COMMAND, command, size > 0 ? (size_t)size : 0);
    mt_record_string(record, MT_LISTED_USER, name_user(listing, number_after(status, "\nUid:")));
    mt_record_number(record, MT_LISTED_OBSTACLE, find_obstacle(pid, status));
}

static void add_process(void *context, const MtTaskStatus *task)
{
    Listing *listing = context;
    const MtProcess *traced = mt_device_find_traced(listing->device, task->pid);
    bool is_watched = mt_device_watches(listing->device, task);
    bool is_ours = task->pid == (uint32_t)getpid() || task->pid == (uint32_t)getppid();
    if (is_ours || !(listing->shows_all || traced || is_watched) ||
        listing->count == MT_MAX_LISTED_PROCESSES)
        return;
    /* Zombies and the kernel's threads have no living task. */
    uint32_t living = mt_procfs_find_living_task(task->pid);
    char status[4096];
    if (!living || !mt_procfs_read_text(living, "status", status, sizeof status))
        return;

    uint8_t bytes[2 * MAX_COMMAND_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_LISTED_PROCESS);
    mt_record_number(&record, MT_LISTED_PID, task->pid);
    mt_record_string(&record, MT_LISTED_NAME, task->name);
    mt_record_number(&record, MT_LISTED_PRIVATE_BYTES, read_private_bytes(living, status));
    mt_record_number(&record, MT_LISTED_IS_WATCHED, is_watched);
    if (traced) {
        mt_record_number(&record, MT_LISTED_SERIAL, traced->serial);
        mt_record_number(&record, MT_LISTED_IS_ATTACHED,
                         (traced->flags & MT_PROCESS_FLAG_ATTACHED) != 0);
    }
    if (listing->shows_all)
        add_details(listing, living, status, &record);
    mt_record_end(&record);
    listing->count++;
    listing->has_failed |= write(listing->fd, bytes, record.size) != (ssize_t)record.size;
}

bool mt_process_list_write(const MtDeviceHistory *device, bool shows_all, int fd)
{
    Listing listing = { .device = device, .shows_all = shows_all, .fd = fd };
    mt_procfs_visit_processes(add_process, &listing);
    return !listing.has_failed;
}
