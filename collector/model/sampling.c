#include "collector/model/sampling.h"

#include "collector/model/model.h"
#include "collector/model/weight.h"

uint32_t mt_sampling_gap(const MtProcess *process, uint8_t sampling)
{
    uint32_t own = sampling > MT_SAMPLED_BY_SHIM ? 1U << sampling : 0;
    return sampling && own < process->identity.sample_bytes ? process->identity.sample_bytes : own;
}

MtShare mt_sampling_share(const MtProcess *process, uint8_t sampling, const MtBlock *block)
{
    uint64_t weight = mt_weight(block->size, mt_sampling_gap(process, sampling));
    if (weight == MT_WEIGHT_ONE)
        return (MtShare){ block->size, 1, 0 };
    /* Counts are whole. A hash rounds them without bias, and the same way again at the free. */
    uint32_t dither = mt_index_mix((uint32_t)block->address, (uint32_t)mt_birth_tick(block->birth));
    return (MtShare){
        .bytes = (size_t)((block->size * weight + MT_WEIGHT_ONE / 2) / MT_WEIGHT_ONE),
        .blocks = (uint32_t)((weight + dither % MT_WEIGHT_ONE) / MT_WEIGHT_ONE),
        .weight = weight,
    };
}

bool mt_sampling_keeps(const MtProcess *process, uint8_t from, uint8_t to, size_t size)
{
    if (from == to)
        return true;
    uint64_t *state = &process->model->random;
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    uint64_t chance = *state >> 37; /* 27 bits, and a weight has at most 37. */
    return chance * mt_weight(size, mt_sampling_gap(process, to)) >> 27 <
           mt_weight(size, mt_sampling_gap(process, from));
}

uint8_t mt_sampling_for_quota(uint64_t bytes, uint32_t quota)
{
    uint8_t shift = MT_SAMPLED_BY_SHIM + 1;
    while (1U << shift < MT_MAX_SAMPLE_BYTES && bytes >> shift > quota)
        shift++;
    return shift;
}
