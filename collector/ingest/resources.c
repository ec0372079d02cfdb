#include "collector/ingest/resources.h"

#include "collector/ingest/resources-descriptors.h"
#include "collector/ingest/resources-ranges.h"
#include "collector/ingest/resources-segments.h"
#include "collector/ingest/resources-threads.h"

enum { COMPARE_MS = 1000, STEPS_AT_EXIT = 8 };

MtSiteKind mt_resources_kind(const MtProcess *process, const MtMessage *message)
{
    switch (message->type) {
    case MT_MESSAGE_OPEN:
        return mt_descriptors_kind(process, message);
    case MT_MESSAGE_THREAD_CREATE:
        return MT_SITE_THREAD;
    case MT_MESSAGE_SEGMENT_MAKE:
    case MT_MESSAGE_SEGMENT_ATTACH:
        return MT_SITE_SHARED;
    case MT_MESSAGE_BREAK:
        return message->size > message->address ? MT_SITE_BREAK : MT_SITE_KINDS;
    default:
        return MT_SITE_KINDS;
    }
}

static bool move_break(MtProcess *process, uint64_t from, uint64_t to, uint32_t site)
{
    MtBlock range;
    if (to <= from)
        return mt_range_from_message(to, from - to, 0, &range) &&
               mt_range_release_all(process, &range);
    return mt_range_from_message(from, to - from, site, &range) && mt_range_extend(process, &range);
}

bool mt_resources_apply(MtProcess *process, const MtMessage *message, uint32_t site)
{
    if (site == MT_NO_SITE && mt_resources_kind(process, message) != MT_SITE_KINDS)
        return false;
    switch (message->type) {
    case MT_MESSAGE_OPEN:
        return mt_descriptors_open(process, message->extra, site);
    case MT_MESSAGE_CLOSE:
        mt_descriptors_close(process, message->extra);
        return true;
    case MT_MESSAGE_THREAD_CREATE:
    case MT_MESSAGE_THREAD_START:
    case MT_MESSAGE_THREAD_END:
    case MT_MESSAGE_THREAD_JOIN:
    case MT_MESSAGE_THREAD_DETACH:
        return mt_thread_lives_apply(process, message, site);
    case MT_MESSAGE_BREAK:
        return move_break(process, message->address, message->size, site);
    default:
        return mt_segments_apply(process, message, site);
    }
}

void mt_resources_tend(MtProcess *process)
{
    MtResources *resources = &process->running->resources;
    if (!resources->compared_ms)
        resources->compared_ms = mt_clock.now_ms;
    if (process->running->forks.origin || mt_clock.now_ms - resources->compared_ms < COMPARE_MS)
        return;
    resources->compared_ms = mt_clock.now_ms;
    mt_descriptors_compare(process);
    mt_segments_compare(process);
}

void mt_resources_note_exit(MtProcess *process)
{
    process->running->resources.next_descriptor = 0;
    for (unsigned step = 0; step < STEPS_AT_EXIT && mt_descriptors_compare(process); step++) {
    }
    mt_segments_compare(process);
}
