#include "preload/resources/descriptors.h"

#include "preload/base/pid.h"
#include "preload/base/send.h"
#include "preload/base/system.h"
#include "preload/resources/record.h"
#include "preload/session/lifecycle.h"
#include "preload/stack/threads.h"

#include <string.h>

/* No descriptor from here on has been recorded. Daemons close every number up to their limit. */
static _Atomic int recorded_below;

/* The shim and allocators open files inside a hook, and so may a signal handler. A child of vfork
 * has descriptors of its own, but writes to its parent's ring. */
static bool may_record(void)
{
    return !mt_local.guard && mt_lifecycle_has_joined() &&
           (mt_syscalls_forbidden || mt_pid_is_recorded());
}

/* A forked child's first message makes the collector copy its parent's blocks. That is wasted on
 * one that only arranges its descriptors for an exec. */
static bool is_silent_child(void)
{
    return mt_local.thread && mt_local.thread->announced_as != mt_channel.serial &&
           atomic_load_explicit(&mt_channel.ring->head, memory_order_relaxed) ==
               MT_RING_FIRST_TICKET;
}

void mt_descriptor_opened(int fd, MtSiteKind kind, int original)
{
    if (fd < 0 || !may_record() || (original >= 0 && is_silent_child()))
        return;
    int below = recorded_below;
    while (below <= fd && !atomic_compare_exchange_weak(&recorded_below, &below, fd + 1)) {
    }
    mt_resource_record_with_stack(MT_MESSAGE_OPEN, (uint32_t)fd, (uintptr_t)original + 1, kind);
}

void mt_descriptor_closes(int fd)
{
    if (fd >= 0 && fd < recorded_below && may_record() && !is_silent_child())
        mt_resource_record(MT_MESSAGE_CLOSE, (uint32_t)fd, 0, 0);
}

void mt_descriptors_received(const struct msghdr *message)
{
    const uint8_t *control = message->msg_control;
    size_t size = control ? message->msg_controllen : 0;
    struct cmsghdr header;
    for (size_t at = 0; at + sizeof header <= size; at += CMSG_ALIGN(header.cmsg_len)) {
        memcpy(&header, &control[at], sizeof header);
        if (header.cmsg_len < sizeof header || header.cmsg_len > size - at)
            return;
        if (header.cmsg_level != SOL_SOCKET || header.cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t offset = CMSG_LEN(0); offset + sizeof(int) <= header.cmsg_len;
             offset += sizeof(int)) {
            int fd;
            memcpy(&fd, &control[at + offset], sizeof fd);
            mt_descriptor_opened(fd, MT_SITE_OTHER_DESCRIPTOR, -1);
        }
    }
}
