/* Small sets of sites, each under a number. 0 is the empty set.
 *
 * A block's set has the sites that every chain of pointers from a root to it passes through. So the
 * block would be freed along with the blocks of any one of them. When memory is short, a result
 * lacks some sites, and never has one too many. */
#pragma once

#include "collector/holders/keys.h"

enum { MT_MAX_SET_SITES = 24 };

/* It starts as zeros, but for the allowance. */
typedef struct {
    MtAllowance *allowance;
    MtKeys keys;   /* A smaller set, and one more site. */
    bool is_short; /* Some result has lacked a site. */
} MtSiteSets;

uint16_t mt_site_sets_add(MtSiteSets *sets, uint16_t set, uint32_t site, MtUrgency urgency);

/* The sites of `set` that are in `other` too, or are `site`. */
uint16_t mt_site_sets_narrow(MtSiteSets *sets, uint16_t set, uint16_t other, uint32_t site,
                             MtUrgency urgency);

/* Returns how many there are. The one that was added last comes first. */
unsigned mt_site_sets_list(const MtSiteSets *sets, uint16_t set, uint32_t out[MT_MAX_SET_SITES]);
