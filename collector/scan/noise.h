/* Tells compressed, encrypted and other random data from structures, in 32-bit memory. There one
 * random word in a few hundred points into the heap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_NOISE_CHUNK_BITS = 20 };

/* The megabytes of the address space in which a word has a meaning. All zeros has none. */
typedef struct {
    uint8_t is_used[1 << (32 - MT_NOISE_CHUNK_BITS)];
} MtNoiseMap;

/* What lies around a word. */
typedef enum {
    MT_SETTING_PLAIN,
    MT_SETTING_NEAR_NOISE, /* Some of it is random, as in a record that has a key or a hash. */
    MT_SETTING_AMID_NOISE,
} MtSetting;

/* Adds addresses that are mapped. */
void mt_noise_map_add(MtNoiseMap *map, uint64_t start, uint64_t end);

/* How many of these words are neither a small number nor an address. */
uint32_t mt_noise_count(const MtNoiseMap *map, const uint8_t *words, size_t count);

MtSetting mt_noise_setting(const MtNoiseMap *map, const uint8_t *words, size_t count, size_t index);
