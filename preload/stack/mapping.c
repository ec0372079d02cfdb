#include "preload/stack/mapping.h"

#include "common/text.h"
#include "preload/base/send.h"
#include "preload/base/system.h"

#include <errno.h>
#include <string.h>

enum { ANSWER_WAIT_MS = 250, MAX_QUESTIONS = 4 };

/* Returns false if the file cannot be read, or is empty. */
static bool search_maps_at(const char *path, MtWorkspace *workspace, uintptr_t address)
{
    int fd = mt_open_to_read(path);
    if (fd < 0)
        return false;
    mt_maps_search_start(&workspace->maps, address);
    bool has_text = false;
    long size = 0;
    while (!workspace->maps.done &&
           (size = mt_syscall(SYS_read, fd, workspace->buffer, sizeof workspace->buffer)) > 0) {
        mt_maps_search_feed(&workspace->maps, workspace->buffer, (size_t)size);
        has_text = true;
    }
    /* After EBADF the program has closed it, and the number may be one of its own by now. */
    if (size != -EBADF)
        mt_close(fd);
    return has_text && size >= 0;
}

static const char *own_threads_maps(MtWorkspace *workspace)
{
    MtWriter path = mt_writer(workspace->buffer, sizeof workspace->buffer);
    mt_text_add(&path, "/proc/self/task/");
    mt_text_number(&path, (uint32_t)mt_syscall(SYS_gettid), 10);
    mt_text_add(&path, "/maps");
    return workspace->buffer;
}

static bool search_own_maps(MtWorkspace *workspace, uintptr_t address)
{
    /* A handler must not see the descriptor, nor jump out and leave it open. */
    mt_signals_block(&workspace->signals);
    /* The first file is empty once the main thread has left. */
    bool found = search_maps_at("/proc/self/maps", workspace, address) ||
                 search_maps_at(own_threads_maps(workspace), workspace, address);
    mt_signals_restore(&workspace->signals);
    return found;
}

static bool copy_answer(uintptr_t address, uint32_t unloads, uint32_t sequence, MtMapping *out)
{
    MtMappingAnswer *answer = &mt_channel.ring->answer;
    if (sequence == 0 || sequence % 2)
        return false;
    bool same_question = answer->address == address;
    bool same_unloads = answer->echo == unloads;
    memcpy(out, &answer->mapping, sizeof *out);
    out->path[sizeof out->path - 1] = '\0';
    /* Pairs with the fence after the collector makes the sequence odd. */
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&answer->sequence, memory_order_relaxed) == sequence &&
           same_unloads && (same_question || (address >= out->start && address < out->end));
}

/* The collector answers questions in order, so the answer to another thread may come first. */
static bool ask_collector(uintptr_t address, uint32_t unloads, MtMapping *out)
{
    _Atomic uint32_t *sequence = &mt_channel.ring->answer.sequence;
    for (unsigned questions = 0;;) {
        /* Pairs with the collector's release of the finished answer. */
        uint32_t seen = atomic_load_explicit(sequence, memory_order_acquire);
        if (copy_answer(address, unloads, seen, out))
            return true;
        if (seen % 2 == 0) {
            if (questions++ == MAX_QUESTIONS || mt_send_is_stalled() ||
                !mt_send(MT_MESSAGE_ASK_MAPPING, 0, 0, unloads, address, 0))
                return false;
            mt_send_ring_doorbell();
        }
        if (!mt_futex_wait(sequence, seen, ANSWER_WAIT_MS))
            return false;
    }
}

const MtMapping *mt_mapping_find(MtWorkspace *workspace, uintptr_t address, uint32_t unloads)
{
    MtMapping *found = &workspace->maps.found;
    return search_own_maps(workspace, address) || ask_collector(address, unloads, found) ? found
                                                                                         : NULL;
}
