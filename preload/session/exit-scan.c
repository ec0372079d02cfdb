#include "preload/session/exit-scan.h"

#include "preload/base/send.h"
#include "preload/base/system.h"
#include "preload/stack/signal-frame.h"

#include <errno.h>
#include <string.h>

enum { SILENCE_LIMIT_MS = 2000 };

static void copy_memory(MtMailbox *mailbox, size_t size)
{
    uintptr_t address = (uintptr_t)mailbox->address;
    for (size_t done = 0, step; done < size; done += step) {
        step = mt_page_bytes - ((address + done) & (mt_page_bytes - 1));
        step = step < size - done ? step : size - done;
        if (mt_is_readable(address + done))
            memcpy(&mailbox->data[done], (const void *)(address + done), step);
        else
            memset(&mailbox->data[done], 0, step);
    }
}

static size_t read_maps(MtMailbox *mailbox, size_t size, int *fd)
{
    if (*fd < 0)
        *fd = mt_open_to_read("/proc/self/maps");
    long got;
    do
        got = mt_syscall(SYS_read, *fd, mailbox->data, size);
    while (got == -EINTR);
    if (got > 0)
        return (size_t)got;
    /* The next request starts from the top. */
    if (*fd >= 0)
        mt_close(*fd);
    *fd = -1;
    return 0;
}

static bool await_request(MtMailbox *mailbox, uint32_t served)
{
    uint32_t heartbeat;
    do {
        heartbeat = atomic_load(&mailbox->heartbeat);
        if (mt_futex_wait(&mailbox->asked, served, SILENCE_LIMIT_MS))
            return true;
    } while (atomic_load(&mailbox->heartbeat) != heartbeat);
    return false;
}

static MT_NOINLINE bool serve(MtScanCause cause, uint32_t flags, uint64_t status)
{
    MtMailbox *mailbox = &mt_channel.ring->mailbox;
    uint32_t served = atomic_load(&mailbox->asked);
    mailbox->tid = (uint32_t)mt_syscall(SYS_gettid);
    mailbox->dead = mt_signal_frame_find_rest();
    mailbox->sp = (uintptr_t)__builtin_dwarf_cfa();
    bool is_heard = true;
    if (cause == MT_CAUSE_EXIT)
        is_heard = mt_send(MT_MESSAGE_EXIT, 0, 0, flags | MT_EXIT_WANTS_SCAN, 0, status);
    else
        atomic_store(&mailbox->wanted_cause, cause);
    mt_send_ring_doorbell();

    int maps_fd = -1;
    while (is_heard && (is_heard = await_request(mailbox, served))) {
        served = atomic_load_explicit(&mailbox->asked, memory_order_acquire);
        size_t size = mailbox->size < MT_MAILBOX_BYTES ? (size_t)mailbox->size : MT_MAILBOX_BYTES;
        if (mailbox->request == MT_MAIL_READ)
            copy_memory(mailbox, size);
        else if (mailbox->request == MT_MAIL_READ_MAPS)
            mailbox->size = read_maps(mailbox, size, &maps_fd);
        else
            break;
        atomic_fetch_add_explicit(&mailbox->answered, 1, memory_order_release);
        mt_futex_wake(&mailbox->answered);
    }
    if (maps_fd >= 0)
        mt_close(maps_fd);
    return is_heard;
}

/* Threads can end a process at the same time, and there is one mailbox. */
static bool take_mailbox(MtMailbox *mailbox)
{
    while (atomic_exchange(&mailbox->is_served, 1)) {
        uint32_t heartbeat = atomic_load(&mailbox->heartbeat);
        if (!mt_futex_wait(&mailbox->is_served, 1, SILENCE_LIMIT_MS) &&
            atomic_load(&mailbox->heartbeat) == heartbeat)
            return false;
    }
    return true;
}

static MT_NOINLINE bool wait_for_scan(MtScanCause cause, uint32_t flags, uint64_t status)
{
    /* This puts the callers' registers in this frame, where the scan of the stack begins. */
    __builtin_unwind_init();
    /* A handler would change the heap under the scan, or ask for another. */
    sigset_t signals = { 0 };
    mt_signals_block(&signals);
    MtMailbox *mailbox = &mt_channel.ring->mailbox;
    bool is_heard = take_mailbox(mailbox);
    if (is_heard) {
        is_heard = serve(cause, flags, status);
        atomic_store(&mailbox->wanted_cause, 0);
        atomic_store(&mailbox->is_served, 0);
        mt_futex_wake(&mailbox->is_served);
    }
    mt_signals_restore(&signals);
    return is_heard;
}

bool mt_exit_scan(uint32_t flags, uint64_t status)
{
    return wait_for_scan(MT_CAUSE_EXIT, flags, status);
}

void mt_exit_scan_and_live_on(MtScanCause cause)
{
    wait_for_scan(cause, 0, 0);
}
