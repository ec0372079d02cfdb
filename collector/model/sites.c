#include "collector/model/sites.h"

#include "collector/base/clock.h"

static uint32_t hash_site(const void *items, uint32_t position)
{
    const MtSite *site = &((const MtSite *)items)[position];
    return mt_index_mix(site->node, (uint32_t)site->thread << 5 | site->kind);
}

/* The slot of the site that is like `wanted`, or the empty one where it would go. */
static uint32_t *find_slot(const MtSites *sites, const MtSite *wanted)
{
    uint32_t hash = hash_site(wanted, 0);
    uint32_t *slot;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&sites->index, hash, attempt)); attempt++) {
        const MtSite *site = &sites->all.items[*slot - 1];
        if (site->node == wanted->node && site->thread == wanted->thread &&
            site->kind == wanted->kind)
            break;
    }
    return slot;
}

uint32_t mt_sites_find(const MtSites *sites, uint32_t node, uint16_t thread, MtSiteKind kind)
{
    const MtSite wanted = { .node = node, .thread = thread, .kind = kind };
    return sites->index.capacity ? *find_slot(sites, &wanted) - 1 : MT_NO_SITE;
}

uint32_t mt_sites_intern(MtSites *sites, uint32_t node, uint16_t thread, MtSiteKind kind)
{
    if (!node || !mt_index_reserve(&sites->index, sites->all.items, sites->all.count, hash_site))
        return mt_sites_find(sites, node, thread, kind);
    const MtSite wanted = { .node = node, .thread = thread, .kind = kind };
    uint32_t *slot = find_slot(sites, &wanted);
    if (*slot)
        return *slot - 1;
    MtSite *site = sites->all.count < MT_MAX_SITES ? mt_array_push(&sites->all) : NULL;
    if (!site)
        return MT_NO_SITE;
    *site = wanted;
    mt_mark_changed(&site->epoch);
    *slot = sites->all.count;
    return *slot - 1;
}

void mt_sites_clear(MtSites *sites)
{
    mt_array_clear(&sites->all);
    mt_index_clear(&sites->index);
}

void mt_site_add(MtSite *sum, const MtSite *site)
{
    sum->allocations += site->allocations;
    sum->allocated_bytes += site->allocated_bytes;
    sum->uncounted_blocks += site->uncounted_blocks;
    sum->temporary += site->temporary;
    sum->live_blocks += site->live_blocks;
    if (__builtin_add_overflow(sum->live_bytes, site->live_bytes, &sum->live_bytes))
        sum->live_bytes = SIZE_MAX;
}
