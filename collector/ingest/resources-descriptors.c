#include "collector/ingest/resources-descriptors.h"

#include "collector/ingest/resources-listing.h"
#include "collector/model/ledger.h"

#include <limits.h>

/* It is odd, so that the table makes no page for it. */
static uintptr_t address_of(uint32_t number)
{
    return (uintptr_t)number * 2 + 1;
}

static MtSite *site_of(const MtProcess *process, uint32_t number)
{
    MtEntry entry;
    return mt_blocks_find(&process->running->resources.descriptors, address_of(number), &entry)
               ? &process->sites.all.items[mt_birth_site(entry.block.birth)]
               : NULL;
}

MtSiteKind mt_descriptors_kind(const MtProcess *process, const MtMessage *message)
{
    const MtSite *original =
        message->address ? site_of(process, (uint32_t)message->address - 1) : NULL;
    if (original)
        return original->kind;
    return mt_site_kind((unsigned)message->size)->unit == MT_UNIT_DESCRIPTORS
               ? (MtSiteKind)message->size
               : MT_SITE_OTHER_DESCRIPTOR;
}

bool mt_descriptors_open(MtProcess *process, uint32_t number, uint32_t site)
{
    const MtBlock block = { address_of(number), 1, mt_birth(site, mt_clock.tick) };
    if (number > INT_MAX || site == MT_NO_SITE)
        return false;
    MtBlock replaced;
    bool fits = mt_blocks_put(&process->running->resources.descriptors, &block, &replaced);
    if (replaced.address)
        mt_ledger_release(process, &replaced);
    if (fits)
        mt_ledger_allocate(process, &block);
    return fits;
}

void mt_descriptors_close(MtProcess *process, uint32_t number)
{
    MtBlock block;
    if (mt_blocks_take(&process->running->resources.descriptors, address_of(number), &block))
        mt_ledger_release(process, &block);
}

/* Of the numbers from `first` to `last`, only those in the listing are still open. */
typedef struct {
    MtProcess *process;
    uint32_t first;
    uint32_t last;
    const MtDescriptorListing *listing;
} Sweep;

static bool survives(const MtBlock *block, void *context)
{
    const Sweep *sweep = context;
    uint32_t number = (uint32_t)(block->address / 2);
    if (number < sweep->first || number > sweep->last ||
        mt_descriptor_listing_has(sweep->listing, number))
        return true;
    mt_ledger_release(sweep->process, block);
    return false;
}

/* Whether a call that was booked as one kind can have made a descriptor of another. A path can name
 * a device, for example, but no call that takes a path gives a socket. */
static bool can_turn_out_as(MtSiteKind booked, MtSiteKind found)
{
    return booked == MT_SITE_OTHER_DESCRIPTOR ||
           (booked == MT_SITE_FILE && found != MT_SITE_SOCKET && found != MT_SITE_DMA_BUF &&
            found != MT_SITE_EVENT_SOURCE);
}

static void compare_one(MtProcess *process, uint32_t number, MtSiteKind kind)
{
    const MtSite *site = site_of(process, number);
    /* What /proc cannot name says less than the call did. */
    if (site && (site->kind == kind || kind == MT_SITE_OTHER_DESCRIPTOR))
        return;
    uint32_t id = MT_NO_SITE;
    if (site && can_turn_out_as(site->kind, kind)) {
        id = mt_process_site(process, site->node, site->thread, kind);
    } else if (mt_threads_reserve_first(&process->threads, process->pid, process->identity.name)) {
        uint32_t node = mt_stacks_marker(&process->model->stacks, 0, MT_MARKER_NOT_RECORDED);
        id = node ? mt_process_site(process, node, 0, kind) : MT_NO_SITE;
    }
    /* Past the memory limit, the next comparison tries again. */
    mt_descriptors_open(process, number, id);
}

/* The listing is newer than the books, and the messages in between are still to come. Each of them
 * sets a number's state outright, so whatever is done here too early is put right by them. */
bool mt_descriptors_compare(MtProcess *process)
{
    MtResources *resources = &process->running->resources;
    MtDescriptorListing listing;
    if (!mt_descriptor_listing_read(process->pid, process->uid, resources->next_descriptor,
                                    &listing))
        return false;
    bool has_more = listing.count == MT_LISTED_DESCRIPTORS;
    uint32_t last = has_more ? listing.numbers[listing.count - 1] : INT_MAX;
    mt_blocks_filter(&resources->descriptors, survives,
                     &(Sweep){ process, resources->next_descriptor, last, &listing });
    for (uint32_t i = 0; i < listing.count; i++)
        compare_one(process, listing.numbers[i], listing.kinds[i]);
    resources->next_descriptor = has_more ? last + 1 : 0;
    return has_more;
}
