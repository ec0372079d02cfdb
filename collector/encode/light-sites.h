/* Sums the sites that a snapshot has no room for. Those that end in the same frames keep these, if
 * together they are heavy, so one line under thousands of stacks still has its name. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/model.h"

typedef struct {
    MtSite total; /* Its node is that of any of its sites. */
    uint8_t depth;
} MtLightSum;

/* One process's sums. They get the site ids that follow the process's own. */
struct MtLightSites {
    const MtProcess *process;
    uint64_t light_bytes;
    uint16_t count;
    uint16_t slots[2048];  /* A position in `sums` plus one, by hash. */
    MtLightSum sums[1024]; /* The first are for the rest of each kind. */
};

void mt_light_sites_sum(MtLightSites *light, const MtProcess *process, uint64_t light_bytes);

/* The id that a site has in the snapshot. `light` may be NULL. */
uint32_t mt_light_sites_id(const MtLightSites *light, uint32_t id);

/* Writes the sums' stacks, with ids after `*node_count`, and then their totals. */
void mt_light_sites_describe(const MtLightSites *light, MtEncoder *encoder, uint32_t *node_count);
