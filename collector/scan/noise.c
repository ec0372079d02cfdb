#include "collector/scan/noise.h"

#include <string.h>

enum { WORD_BYTES = 4, NEAR_WORDS = 4, FAR_WORDS = 16, MIN_AMID_WORDS = 8, MIN_SIDE_WORDS = 2 };

void mt_noise_map_add(MtNoiseMap *map, uint64_t start, uint64_t end)
{
    /* Small numbers, of either sign. */
    map->is_used[0] = map->is_used[sizeof map->is_used - 1] = true;
    for (uint64_t chunk = start >> MT_NOISE_CHUNK_BITS;
         chunk < sizeof map->is_used && chunk << MT_NOISE_CHUNK_BITS < end; chunk++)
        map->is_used[chunk] = true;
}

static uint32_t word_at(const uint8_t *words, size_t index)
{
    uint32_t word;
    memcpy(&word, &words[index * WORD_BYTES], sizeof word);
    return word;
}

static bool is_small(uint32_t word)
{
    return word + (1U << MT_NOISE_CHUNK_BITS) < 2U << MT_NOISE_CHUNK_BITS;
}

uint32_t mt_noise_count(const MtNoiseMap *map, const uint8_t *words, size_t count)
{
    uint32_t noise = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        noise -= map->is_used[word_at(words, i) >> MT_NOISE_CHUNK_BITS];
    return noise;
}

typedef struct {
    size_t first;
    size_t end;
    size_t others; /* Words besides the one in the middle. */
    size_t noise;
} Around;

static Around look_around(const MtNoiseMap *map, const uint8_t *words, size_t count, size_t index,
                          size_t radius)
{
    size_t first = index > radius ? index - radius : 0;
    size_t end = count - index > radius ? index + radius + 1 : count;
    return (Around){ first, end, end - first - 1,
                     mt_noise_count(map, &words[first * WORD_BYTES], end - first) };
}

MtSetting mt_noise_setting(const MtNoiseMap *map, const uint8_t *words, size_t count, size_t index)
{
    const Around near = look_around(map, words, count, index, NEAR_WORDS);
    if (near.noise < (near.others == 2 * NEAR_WORDS ? 3 : 2))
        return MT_SETTING_PLAIN;
    const Around far = look_around(map, words, count, index, FAR_WORDS);
    if (far.others < MIN_AMID_WORDS || far.noise * 4 < far.others * 3 ||
        index - far.first < MIN_SIDE_WORDS || far.end - index <= MIN_SIDE_WORDS)
        return MT_SETTING_NEAR_NOISE;
    for (size_t i = near.first; i < near.end; i++) {
        if (is_small(word_at(words, i)))
            return MT_SETTING_NEAR_NOISE;
    }
    return MT_SETTING_AMID_NOISE;
}
