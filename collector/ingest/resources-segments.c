#include "collector/ingest/resources-segments.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/ingest/resources-ranges.h"
#include "collector/model/ledger.h"

#include <errno.h>
#include <sys/shm.h>
#include <sys/stat.h>

/* The kernel allows 4,096 segments by default. The limit bounds the cost of a search. */
enum { MAX_USES = 1 << 14, SEGMENTS_PER_STEP = 64 };

static MtSegmentUse *find(const MtResources *resources, uint32_t id, bool is_attachment)
{
    for (uint32_t i = resources->segments.count; i-- > 0;) {
        MtSegmentUse *use = &resources->segments.items[i];
        if (use->id == id && use->is_attachment == is_attachment)
            return use;
    }
    return NULL;
}

static bool add(MtResources *resources, const MtSegmentUse *use)
{
    MtSegmentUse *place =
        resources->segments.count < MAX_USES ? mt_array_push(&resources->segments) : NULL;
    if (place)
        *place = *use;
    return place;
}

static void erase(MtResources *resources, MtSegmentUse *use)
{
    *use = resources->segments.items[--resources->segments.count];
}

static void set_booked(MtProcess *process, MtSegmentUse *segment, bool is_booked)
{
    if (!segment || segment->is_booked == is_booked)
        return;
    segment->is_booked = is_booked;
    if (is_booked) {
        segment->block.birth = mt_birth(mt_birth_site(segment->block.birth), mt_clock.tick);
        mt_ledger_allocate(process, &segment->block);
    } else {
        mt_ledger_release(process, &segment->block);
    }
}

static void book_unless_attached(MtProcess *process, uint32_t id)
{
    const MtResources *resources = &process->running->resources;
    set_booked(process, find(resources, id, false), !find(resources, id, true));
}

static void forget_attachment(MtProcess *process, MtSegmentUse *attachment)
{
    uint32_t id = attachment->id;
    erase(&process->running->resources, attachment);
    book_unless_attached(process, id);
}

static void remove_segment(MtProcess *process, uint32_t id)
{
    MtResources *resources = &process->running->resources;
    for (uint32_t i = resources->segments.count; i-- > 0;) {
        MtSegmentUse *use = &resources->segments.items[i];
        if (use->id == id) {
            set_booked(process, use, false);
            erase(resources, use);
        }
    }
}

static const MtBlock *attachment_at(const MtProcess *process, uintptr_t address)
{
    const MtBlock *range = mt_ranges_find(&process->running->mappings, address);
    return range && range->address == address &&
                   mt_process_kind_of(process, range) == MT_SITE_SHARED
               ? range
               : NULL;
}

static bool detach(MtProcess *process, uintptr_t address)
{
    MtResources *resources = &process->running->resources;
    const MtBlock *range = attachment_at(process, address);
    if (!range)
        return true;
    const MtBlock whole = *range;
    bool is_released = mt_range_release_all(process, &whole);
    for (uint32_t i = resources->segments.count; i-- > 0;) {
        MtSegmentUse *use = &resources->segments.items[i];
        if (use->is_attachment && use->block.address == address)
            forget_attachment(process, use);
    }
    return is_released;
}

bool mt_segments_apply(MtProcess *process, const MtMessage *message, uint32_t site)
{
    MtResources *resources = &process->running->resources;
    if (message->type == MT_MESSAGE_SEGMENT_DETACH)
        return detach(process, (uintptr_t)message->address);
    if (message->type == MT_MESSAGE_SEGMENT_REMOVE) {
        remove_segment(process, message->extra);
        return true;
    }
    MtSegmentUse use = { message->extra, message->type == MT_MESSAGE_SEGMENT_ATTACH, false, { 0 } };
    if (!mt_range_from_message(message->address, message->size, site, &use.block))
        return false;
    /* shmget with IPC_CREAT also finds a segment that exists. */
    bool is_known = find(resources, use.id, false);
    bool is_kept = is_known != use.is_attachment || add(resources, &use);
    book_unless_attached(process, use.id);
    return (!use.is_attachment || mt_range_book(process, &use.block)) && is_kept;
}

/* An id means another segment, or none, in another namespace. */
static bool shares_our_segments(const MtProcess *process)
{
    struct stat ours;
    struct stat theirs;
    /* A kernel that is built without namespaces has no such file. */
    if (stat("/proc/self/ns/ipc", &ours) != 0)
        return access("/proc/self", F_OK) == 0;
    mt_autoclose int fd = mt_procfs_open(process->pid, "ns/ipc");
    return fd >= 0 && fstat(fd, &theirs) == 0 && theirs.st_ino == ours.st_ino;
}

void mt_segments_compare(MtProcess *process)
{
    MtResources *resources = &process->running->resources;
    if (!resources->segments.count || !shares_our_segments(process))
        return;
    if (resources->next_segment >= resources->segments.count)
        resources->next_segment = 0;
    for (unsigned step = 0;
         step < SEGMENTS_PER_STEP && resources->next_segment < resources->segments.count; step++) {
        MtSegmentUse *use = &resources->segments.items[resources->next_segment];
        struct shmid_ds status;
        if (use->is_attachment && !attachment_at(process, use->block.address))
            forget_attachment(process, use); /* munmap detaches too. */
        else if (use->is_booked && shmctl((int)use->id, IPC_STAT, &status) != 0 &&
                 (errno == EINVAL || errno == EIDRM))
            remove_segment(process, use->id);
        else
            resources->next_segment++;
    }
}
