#include "collector/base/shared-memory.h"

#include "collector/base/autoclose.h"
#include "common/arch/arch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>

/* Older headers lack these. */
enum { MEMFD_FLAGS = 1 | 2, ADD_SEALS = 1033, SEAL_SIZE = 1 | 2 | 4 };

/* A lock belongs to an open file, so each of the two descriptors must come from its own open(). */
static bool open_memfd(const char *name, size_t size, int *own_fd, int *other_fd)
{
    *own_fd = (int)syscall(MT_ARCH_SYS_MEMFD_CREATE, name, MEMFD_FLAGS);
    if (*own_fd < 0 || ftruncate(*own_fd, (off_t)size) != 0)
        return false;
    fcntl(*own_fd, ADD_SEALS, SEAL_SIZE);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", *own_fd);
    *other_fd = open(path, O_RDWR | O_CLOEXEC);
    return *other_fd >= 0;
}

/* Otherwise a full file system would kill the program with SIGBUS. */
bool mt_shared_memory_provide(int own_fd, size_t start, size_t end)
{
    static char zeros[16 << 10];
    for (size_t step; start < end; start += step) {
        step = end - start < sizeof zeros ? end - start : sizeof zeros;
        errno = ENOSPC;
        if (pwrite(own_fd, zeros, step, (off_t)start) != (ssize_t)step)
            return false;
    }
    return true;
}

void mt_shared_memory_withdraw(void *memory, size_t start, size_t end)
{
    size_t mask = (size_t)getpagesize() - 1;
    start = (start + mask) & ~mask;
    if (start < end)
        madvise((uint8_t *)memory + start, end - start, MADV_REMOVE);
}

static bool open_file(const char *folder, const char *name, size_t size, size_t usable_bytes,
                      int *own_fd, int *other_fd)
{
    mt_close_if_open(own_fd);
    mt_close_if_open(other_fd);
    char path[MT_SHARED_NAME_BYTES + 32];
    snprintf(path, sizeof path, "%s/%s-XXXXXX", folder, name);
    *own_fd = mkostemp(path, O_CLOEXEC);
    if (*own_fd < 0)
        return false;
    *other_fd = open(path, O_RDWR | O_CLOEXEC);
    unlink(path);
    return *other_fd >= 0 && ftruncate(*own_fd, (off_t)size) == 0 &&
           mt_shared_memory_provide(*own_fd, 0, usable_bytes);
}

static bool open_in_any_folder(const char *name, size_t size, size_t usable_bytes, int *own_fd,
                               int *other_fd)
{
    return open_file("/dev/shm", name, size, usable_bytes, own_fd, other_fd) ||
           open_file("/run", name, size, usable_bytes, own_fd, other_fd) ||
           open_file("/tmp", name, size, usable_bytes, own_fd, other_fd);
}

int mt_shared_memory_create_file(void)
{
    int fd = (int)syscall(MT_ARCH_SYS_MEMFD_CREATE, MT_SHARED_NAME, MEMFD_FLAGS);
    mt_autoclose int other_fd = -1;
    if (fd < 0 && !open_in_any_folder(MT_SHARED_NAME, 0, 0, &fd, &other_fd))
        mt_close_if_open(&fd);
    return fd;
}

int mt_shared_memory_create(const char *name, size_t size, size_t usable_bytes, MtSharedMemory *out)
{
    mt_autoclose int own_fd = -1;
    mt_autoclose int other_fd = -1;
    if ((!open_memfd(name, size, &own_fd, &other_fd) &&
         !open_in_any_folder(name, size, usable_bytes, &own_fd, &other_fd)) ||
        flock(other_fd, LOCK_EX | LOCK_NB) != 0)
        return -errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own_fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    *out = (MtSharedMemory){ memory, mt_steal_fd(&own_fd), mt_steal_fd(&other_fd) };
    return 0;
}

bool mt_shared_memory_is_released(int own_fd)
{
    return flock(own_fd, LOCK_EX | LOCK_NB) == 0;
}
