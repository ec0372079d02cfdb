#include "collector/encode/light-sites.h"

#include "collector/encode/describe.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A sum's stack takes as much room as this many sites that share their nodes. */
enum { MAX_DEPTH = 3, SUM_COST = 4 };

static const uint8_t depths[] = { MAX_DEPTH, 1 };

/* The slot of the sum that has the site's innermost frames, or an empty one. */
static size_t find_slot(const MtLightSites *light, const MtSite *site, unsigned depth)
{
    const MtStacks *stacks = &light->process->model->stacks;
    size_t slot = mt_stacks_hash_inner_frames(stacks, site->node, depth) + site->kind;
    for (;; slot++) {
        uint16_t position = light->slots[slot %= COUNT(light->slots)];
        const MtLightSum *sum = &light->sums[position ? position - 1 : 0];
        if (!position || (sum->depth == depth && sum->total.kind == site->kind &&
                          mt_stacks_share_inner_frames(stacks, sum->total.node, site->node, depth)))
            return slot;
    }
}

static bool is_heavy(const MtLightSites *light, const MtLightSum *sum)
{
    uint64_t least = light->light_bytes * SUM_COST;
    return sum->total.live_bytes >= least || sum->total.bytes_at_peak >= least;
}

/* The position of the most specific heavy sum among the first `levels` depths, or of its kind's. */
static uint16_t find_sum(const MtLightSites *light, const MtSite *site, size_t levels)
{
    for (size_t level = 0; level < levels; level++) {
        uint16_t position = light->slots[find_slot(light, site, depths[level])];
        if (position && is_heavy(light, &light->sums[position - 1]))
            return position - 1;
    }
    return site->kind;
}

static MtLightSum *open_sum(MtLightSites *light, const MtSite *site, size_t level)
{
    if (level == COUNT(depths))
        return &light->sums[site->kind];
    uint16_t *slot = &light->slots[find_slot(light, site, depths[level])];
    /* Half of the places are left for the shorter stacks. */
    if (!*slot && light->count < COUNT(light->sums) / (COUNT(depths) - level)) {
        light->sums[light->count] = (MtLightSum){ .depth = depths[level] };
        *slot = ++light->count;
    }
    return *slot ? &light->sums[*slot - 1] : NULL;
}

void mt_light_sites_sum(MtLightSites *light, const MtProcess *process, uint64_t light_bytes)
{
    light->process = process;
    light->light_bytes = light_bytes;
    light->count = MT_SITE_KINDS;
    memset(light->slots, 0, sizeof light->slots);
    memset(light->sums, 0, MT_SITE_KINDS * sizeof *light->sums);
    for (size_t level = 0; light_bytes && level <= COUNT(depths); level++) {
        for (uint32_t id = 0; id < process->sites.all.count; id++) {
            const MtSite *site = &process->sites.all.items[id];
            if (!mt_process_site_is_light(process, id, light_bytes) ||
                find_sum(light, site, level) != site->kind)
                continue;
            MtLightSum *sum = open_sum(light, site, level);
            if (!sum)
                continue;
            mt_site_add(&sum->total, site);
            sum->total.node = site->node;
            sum->total.kind = site->kind;
            sum->total.saved_at_peak = (size_t)process->peak_bytes;
            sum->total.bytes_at_peak += mt_site_bytes_at_peak(site, process->peak_bytes);
        }
    }
}

uint32_t mt_light_sites_id(const MtLightSites *light, uint32_t id)
{
    if (!light || !mt_process_site_is_light(light->process, id, light->light_bytes))
        return id;
    return light->process->sites.all.count +
           find_sum(light, &light->process->sites.all.items[id], COUNT(depths));
}

static bool is_written(const MtLightSites *light, const MtLightSum *sum)
{
    return sum->total.node && (!sum->depth || is_heavy(light, sum));
}

static void describe_stack(const MtStacks *stacks, const MtLightSum *sum, MtEncoder *encoder,
                           uint32_t *node_count)
{
    MtStackNode frames[MAX_DEPTH + 1];
    unsigned count = 0;
    uint32_t id = sum->total.node;
    for (; id && count < sum->depth; id = frames[count++].parent)
        frames[count] = *mt_stacks_node(stacks, id);
    if (!sum->depth)
        frames[count++] = (MtStackNode){ .address = MT_MARKER_TABLE_FULL };
    if (id)
        frames[count++] =
            (MtStackNode){ .address = sum->depth ? MT_MARKER_TOO_DEEP : MT_MARKER_NOT_RECORDED };
    for (uint32_t parent = 0; count--; parent = *node_count) {
        frames[count].parent = parent;
        mt_describe_node(encoder, ++*node_count, &frames[count]);
    }
}

void mt_light_sites_describe(const MtLightSites *light, MtEncoder *encoder, uint32_t *node_count)
{
    const MtProcess *process = light->process;
    uint32_t nodes[COUNT(light->sums)];
    for (uint16_t i = 0; i < light->count; i++) {
        if (is_written(light, &light->sums[i]))
            describe_stack(&process->model->stacks, &light->sums[i], encoder, node_count);
        nodes[i] = *node_count;
    }
    for (uint16_t i = 0; i < light->count; i++) {
        MtSite total = light->sums[i].total;
        total.node = nodes[i];
        if (is_written(light, &light->sums[i]))
            mt_describe_total(encoder, process, process->sites.all.count + i, &total);
    }
}
