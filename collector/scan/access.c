#include "collector/scan/access.h"

#include "collector/base/autoclose.h"
#include "collector/base/doorbell.h"
#include "collector/base/procfs.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { MAIL_WAIT_MS = 10, MAIL_LIMIT_US = 2000000, PAGE_PRESENT_BIT = 63, PAGE_SWAPPED_BIT = 62 };

static void post(MtMailbox *mailbox, MtMailRequest request)
{
    mailbox->request = request;
    atomic_fetch_add_explicit(&mailbox->asked, 1, memory_order_release);
    mt_futex_wake_all(&mailbox->asked);
}

void mt_access_dismiss(MtMailbox *mailbox)
{
    post(mailbox, MT_MAIL_DONE);
}

/* Returns how many bytes the answer has. */
static size_t exchange(MtAccess *access, MtMailRequest request, uintptr_t address, void *out,
                       size_t size)
{
    MtMailbox *mailbox = access->mailbox;
    if (access->has_failed)
        return 0;
    uint32_t before = atomic_load(&mailbox->answered);
    mailbox->address = address;
    mailbox->size = size = size < MT_MAILBOX_BYTES ? size : MT_MAILBOX_BYTES;
    post(mailbox, request);
    uint64_t limit_us = mt_deadline_now_us() + MAIL_LIMIT_US;
    while (atomic_load_explicit(&mailbox->answered, memory_order_acquire) == before) {
        mt_futex_wait_once(&mailbox->answered, before, MAIL_WAIT_MS);
        if (!mt_deadline_check(access->deadline) || !atomic_load(&mailbox->is_served) ||
            mt_deadline_now_us() > limit_us) {
            access->has_failed = true;
            return 0;
        }
    }
    uint64_t answered_bytes = *(volatile uint64_t *)&mailbox->size;
    size = answered_bytes < size ? (size_t)answered_bytes : size;
    memcpy(out, mailbox->data, size);
    return size;
}

/* Reads up to the first page that cannot be. */
static ssize_t read_some(MtAccess *access, uintptr_t address, void *out, size_t size)
{
    if (access->mailbox)
        return (ssize_t)exchange(access, MT_MAIL_READ, address, out, size);
    if (access->memory_fd >= 0)
        return pread(access->memory_fd, out, size, (off_t)address);
    struct iovec local = { out, size };
    struct iovec remote = { (void *)address, size };
    return syscall(SYS_process_vm_readv, (long)access->task, &local, 1L, &remote, 1L, 0L);
}

/* For a process that did not start with the shim. The kernel has put random bytes on its main
 * stack, which an exec would change. */
static bool complete_landmarks(MtAccess *access)
{
    const size_t word_bytes = access->process->identity.pointer_bytes;
    MtLandmarks *landmarks = &access->landmarks;
    uint8_t vector[1024];
    mt_autoclose int fd = mt_procfs_open(access->task, "auxv");
    ssize_t size = fd < 0 ? -1 : read(fd, vector, sizeof vector);
    for (size_t at = 0; size > 0 && at + 2 * word_bytes <= (size_t)size; at += 2 * word_bytes) {
        if (mt_word_at(&vector[at], word_bytes) == AT_RANDOM)
            landmarks->main_stack = mt_word_at(&vector[at + word_bytes], word_bytes);
    }
    landmarks->pid = landmarks->pid ? landmarks->pid : access->process->pid;
    landmarks->allocator_is_libc = true;
    if (landmarks->self)
        return true;
    access->witness_address = (uintptr_t)landmarks->main_stack;
    return read_some(access, access->witness_address, &access->witness, sizeof access->witness) ==
           sizeof access->witness;
}

static bool read_landmarks(MtAccess *access)
{
    uint64_t address = access->process->identity.landmarks;
    errno = EFAULT;
    if (access->process->flags & MT_PROCESS_FLAG_INSPECTED)
        return complete_landmarks(access);
    access->witness_address = (uintptr_t)(access->witness = address);
    return read_some(access, (uintptr_t)address, &access->landmarks, sizeof access->landmarks) ==
               sizeof access->landmarks &&
           access->landmarks.self == address &&
           (!access->process->groups || access->landmarks.main_stack || complete_landmarks(access));
}

int mt_access_open(MtAccess *access, const MtProcess *process, MtDeadline *deadline)
{
    *access = (MtAccess){
        .process = process,
        .deadline = deadline,
        .task = mt_procfs_find_living_task(process->pid),
        .memory_fd = -1,
        .pagemap_fd = -1,
        .page_bytes = (size_t)sysconf(_SC_PAGESIZE),
    };
    if (!access->task)
        return -ESRCH;
    if (!mt_procfs_may_inspect(access->task, process->uid))
        return -EPERM;
    if (!read_landmarks(access) &&
        ((access->memory_fd = mt_procfs_open(access->task, "mem")) < 0 || !read_landmarks(access)))
        return -errno;

    access->lacks_readv = access->memory_fd >= 0;

    /* A sandbox that calls every page absent must not be believed. */
    access->pagemap_fd = mt_procfs_open(access->task, "pagemap");
    if (mt_access_page_state(access, access->witness_address) == MT_PAGE_ABSENT)
        mt_close_if_open(&access->pagemap_fd);
    access->cached_pages = 0;
    return 0;
}

bool mt_access_use_mailbox(MtAccess *access)
{
    mt_access_close(access);
    access->mailbox = &access->process->running->reader.ring->mailbox;
    return read_landmarks(access);
}

bool mt_access_is_sound(MtAccess *access)
{
    uint64_t witness = ~access->witness;
    read_some(access, access->witness_address, &witness, sizeof witness);
    return !access->has_failed && witness == access->witness;
}

void mt_access_close(MtAccess *access)
{
    mt_close_if_open(&access->memory_fd);
    mt_close_if_open(&access->pagemap_fd);
}

size_t mt_access_measure_stretch(const MtAccess *access, uintptr_t start, size_t size, bool *is_own)
{
    const MtLandmarks *landmarks = &access->landmarks;
    const MtRange *lent = &landmarks->bootstrap_heap;
    *is_own = false;
    for (uint32_t i = 0; i < landmarks->own_count && i < MT_MAX_OWN_RANGES; i++) {
        const MtRange *own = &landmarks->own[i];
        uint64_t edge = start < own->start ? own->start : own->end;
        *is_own |=
            start >= own->start && start < own->end && (start < lent->start || start >= lent->end);
        if (edge > start && edge - start < size)
            size = (size_t)(edge - start);
    }
    return size;
}

MtPageState mt_access_page_state(MtAccess *access, uintptr_t address)
{
    if (access->pagemap_fd < 0)
        return MT_PAGE_RESIDENT;
    uintptr_t page = address / access->page_bytes;
    if (page - access->first_cached_page >= access->cached_pages) {
        access->first_cached_page = page / MT_PAGEMAP_WINDOW * MT_PAGEMAP_WINDOW;
        ssize_t size = pread(access->pagemap_fd, access->pagemap, sizeof access->pagemap,
                             (off_t)access->first_cached_page * (off_t)sizeof *access->pagemap);
        access->cached_pages = size > 0 ? (size_t)size / sizeof *access->pagemap : 0;
        if (page - access->first_cached_page >= access->cached_pages)
            return MT_PAGE_SWAPPED;
    }
    uint64_t entry = access->pagemap[page - access->first_cached_page];
    if ((entry >> PAGE_PRESENT_BIT) & 1)
        return MT_PAGE_RESIDENT;
    return (entry >> PAGE_SWAPPED_BIT) & 1 ? MT_PAGE_SWAPPED : MT_PAGE_ABSENT;
}

bool mt_access_read(MtAccess *access, uintptr_t address, void *out, size_t size, bool skip_absent)
{
    uint8_t *bytes = out;
    size_t filled = 0;
    for (size_t done = 0; done < size;) {
        size_t to_next_page = access->page_bytes - (address + done) % access->page_bytes;
        size_t end = skip_absent ? done : size;
        for (size_t step = to_next_page;
             end < size && mt_access_page_state(access, address + end) != MT_PAGE_ABSENT;
             step = access->page_bytes)
            end += step;
        end = end < size ? end : size;
        ssize_t got = end > done ? read_some(access, address + done, &bytes[done], end - done) : 0;
        if (got > 0) {
            memset(&bytes[filled], 0, done - filled);
            filled = done + (size_t)got;
        }
        done += got > 0 ? (size_t)got : to_next_page;
    }
    /* Vast untouched mappings go by quickly if nothing has to be cleared. */
    if (filled)
        memset(&bytes[filled], 0, size - filled);
    return filled;
}

bool mt_access_ignore_protection(MtAccess *access, bool is_on)
{
    if (access->pagemap_fd < 0)
        return false;
    if (access->lacks_readv)
        return true;
    mt_close_if_open(&access->memory_fd);
    return !is_on || (access->memory_fd = mt_procfs_open(access->task, "mem")) >= 0;
}

size_t mt_access_read_maps(MtAccess *access, int *fd, char *out, size_t capacity)
{
    if (access->mailbox)
        return exchange(access, MT_MAIL_READ_MAPS, 0, out, capacity);
    if (*fd < 0)
        *fd = mt_procfs_open(access->task, "maps");
    ssize_t size = read(*fd, out, capacity);
    return size > 0 ? (size_t)size : 0;
}
