/* A hash index over the items of an append-only array. A slot holds an item's position plus one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t *slots;
    uint32_t capacity; /* A power of two, or 0. */
} MtIndex;

typedef uint32_t MtIndexHash(const void *items, uint32_t position);

/* Makes room for one more than the `count` items that it has. */
bool mt_index_reserve(MtIndex *index, const void *items, uint32_t count, MtIndexHash *hash);
void mt_index_clear(MtIndex *index);

/* The slots to try for a hash, one after another, up to an empty one. */
static inline uint32_t *mt_index_slot(const MtIndex *index, uint32_t hash, uint32_t attempt)
{
    return &index->slots[(hash + attempt) & (index->capacity - 1)];
}

static inline uint32_t mt_index_mix(uint32_t first, uint32_t second)
{
    uint32_t hash = first * 0x9e3779b1U;
    hash = ((hash ^ hash >> 15) + second) * 0x85ebca6bU;
    return hash ^ hash >> 16;
}
