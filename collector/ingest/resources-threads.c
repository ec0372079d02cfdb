#include "collector/ingest/resources-threads.h"

#include "collector/ingest/resources-ranges.h"
#include "collector/model/ledger.h"

#include <string.h>

/* Each stack is a mapping or two, and the kernel allows 65,530 of those by default. */
enum { MAX_THREADS = 1 << 17 };

static uint32_t position_of(const MtResources *resources, uintptr_t key)
{
    uint32_t low = 0;
    for (uint32_t high = resources->threads.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (resources->threads.items[middle].key >= key)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static MtThreadLife *find(const MtResources *resources, uintptr_t key)
{
    uint32_t position = position_of(resources, key);
    return position < resources->threads.count && resources->threads.items[position].key == key
               ? &resources->threads.items[position]
               : NULL;
}

static bool insert(MtResources *resources, const MtThreadLife *life)
{
    if (resources->threads.count >= MAX_THREADS ||
        !mt_array_reserve(&resources->threads, resources->threads.count + 1))
        return false;
    uint32_t position = position_of(resources, life->key);
    MtThreadLife *place = &resources->threads.items[position];
    memmove(place + 1, place, (resources->threads.count++ - position) * sizeof *place);
    *place = *life;
    resources->starting_threads += life->is_booked && !life->has_started;
    resources->early_detaches += !life->is_booked;
    return true;
}

static MtThreadLife take(MtResources *resources, MtThreadLife *place)
{
    MtThreadLife life = *place;
    const MtThreadLife *last = &resources->threads.items[--resources->threads.count];
    memmove(place, place + 1, (size_t)(last - place) * sizeof *place);
    resources->starting_threads -= life.is_booked && !life.has_started;
    resources->early_detaches -= !life.is_booked;
    return life;
}

static bool release(MtProcess *process, const MtThreadLife *life)
{
    if (life->is_booked)
        mt_ledger_release(process, &(MtBlock){ life->key, 1, life->birth });
    return !life->has_started || mt_range_release_own(process, &life->stack);
}

static bool drop(MtProcess *process, MtThreadLife *place)
{
    if (!place)
        return true;
    MtThreadLife life = take(&process->running->resources, place);
    return release(process, &life);
}

static bool create(MtProcess *process, const MtMessage *message, uint32_t site)
{
    MtResources *resources = &process->running->resources;
    const MtThreadLife life = {
        .key = (uintptr_t)message->address,
        .birth = mt_birth(site, mt_clock.tick),
        .stack.size = (size_t)message->size,
        .is_booked = true,
        .is_detached = message->extra,
    };
    if (!drop(process, find(resources, life.key)) || !insert(resources, &life))
        return false;
    mt_ledger_allocate(process, &(MtBlock){ life.key, 1, life.birth });
    return true;
}

/* The top is right only to a page or so, and then the bottom may reach into the range below. */
static bool book_stack(MtProcess *process, MtThreadLife *life, uintptr_t top)
{
    size_t size = life->stack.size;
    life->stack.size = 0;
    if (!size)
        return true;
    const MtSite creator = process->sites.all.items[mt_birth_site(life->birth)];
    uint32_t site = mt_process_site(process, creator.node, creator.thread, MT_SITE_THREAD_STACK);
    if (site == MT_NO_SITE || size > top)
        return false;
    uintptr_t bottom = top - size;
    const MtBlock *below = mt_ranges_find(&process->running->mappings, bottom);
    if (below && below->address + below->size < top && mt_process_has_mapped(process, bottom))
        bottom = below->address + below->size;
    MtBlock stack;
    if (!mt_range_from_message(bottom, top - bottom, site, &stack) ||
        !mt_range_book(process, &stack))
        return false;
    life->stack = stack;
    return true;
}

/* Once every thread has started, such a detach was of a thread that the shim never saw. */
static void forget_early_detaches(MtResources *resources)
{
    for (uint32_t i = resources->threads.count;
         !resources->starting_threads && resources->early_detaches && i-- > 0;) {
        if (!resources->threads.items[i].is_booked)
            take(resources, &resources->threads.items[i]);
    }
}

static bool start(MtProcess *process, const MtMessage *message)
{
    MtResources *resources = &process->running->resources;
    MtThreadLife *place = find(resources, (uintptr_t)message->address);
    if (!place || !place->is_booked || place->has_started)
        return true;
    if (!message->size)
        return drop(process, place);

    MtThreadLife life = take(resources, place);
    life.key = (uintptr_t)message->size;
    life.has_started = true;
    /* libc gives out a handle again only when its thread is gone, whatever was heard of that. */
    MtThreadLife *earlier = find(resources, life.key);
    life.is_detached |= earlier && !earlier->is_booked;
    bool is_booked = drop(process, earlier);
    is_booked &= book_stack(process, &life, life.key + message->extra);
    if (!insert(resources, &life)) {
        release(process, &life);
        is_booked = false;
    }
    forget_early_detaches(resources);
    return is_booked;
}

bool mt_thread_lives_apply(MtProcess *process, const MtMessage *message, uint32_t site)
{
    if (message->type == MT_MESSAGE_THREAD_CREATE)
        return create(process, message, site);
    if (message->type == MT_MESSAGE_THREAD_START)
        return start(process, message);

    MtResources *resources = &process->running->resources;
    uintptr_t handle = (uintptr_t)message->address;
    MtThreadLife *life = find(resources, handle);
    if (!life) {
        /* The creator can detach a thread before that has run and told its handle. */
        return message->type != MT_MESSAGE_THREAD_DETACH || !resources->starting_threads ||
               insert(resources, &(MtThreadLife){ .key = handle });
    }
    life->has_ended |= message->type == MT_MESSAGE_THREAD_END;
    life->is_detached |= message->type == MT_MESSAGE_THREAD_DETACH;
    /* A join is reported after it has returned, when a new thread may have the handle already. */
    bool is_over =
        life->has_ended && (life->is_detached || message->type == MT_MESSAGE_THREAD_JOIN);
    return !is_over || drop(process, life);
}
