#include "collector/holders/site-sets.h"

unsigned mt_site_sets_list(const MtSiteSets *sets, uint16_t set, uint32_t out[MT_MAX_SET_SITES])
{
    unsigned count = 0;
    for (; set; set = (uint16_t)(mt_keys_get(&sets->keys, set) >> 32))
        out[count++] = (uint32_t)mt_keys_get(&sets->keys, set);
    return count;
}

static bool has_site(const uint32_t *sites, unsigned count, uint32_t site)
{
    while (count && sites[count - 1] != site)
        count--;
    return count;
}

/* Lists that mix many sites make sets without end, and must leave room for the paths. */
static uint16_t append(MtSiteSets *sets, uint16_t set, uint32_t site, MtUrgency urgency)
{
    uint64_t key = (uint64_t)set << 32 | site;
    uint16_t number = mt_keys_find(&sets->keys, key);
    if (!number && sets->keys.all.count < sets->allowance->most * urgency / MT_URGENCY_HEAVY / 4)
        number = mt_keys_add(&sets->keys, key, sets->allowance, urgency);
    sets->is_short |= !number;
    return number ? number : set;
}

uint16_t mt_site_sets_add(MtSiteSets *sets, uint16_t set, uint32_t site, MtUrgency urgency)
{
    uint32_t sites[MT_MAX_SET_SITES];
    unsigned count = mt_site_sets_list(sets, set, sites);
    if (has_site(sites, count, site))
        return set;
    sets->is_short |= count == MT_MAX_SET_SITES;
    return count == MT_MAX_SET_SITES ? set : append(sets, set, site, urgency);
}

uint16_t mt_site_sets_narrow(MtSiteSets *sets, uint16_t set, uint16_t other, uint32_t site,
                             MtUrgency urgency)
{
    uint32_t sites[MT_MAX_SET_SITES], others[MT_MAX_SET_SITES];
    unsigned other_count = mt_site_sets_list(sets, other, others);
    uint16_t result = 0;
    for (unsigned i = mt_site_sets_list(sets, set, sites); i--;) {
        if (sites[i] == site || has_site(others, other_count, sites[i]))
            result = append(sets, result, sites[i], urgency);
    }
    return result;
}
