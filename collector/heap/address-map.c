#include "collector/heap/address-map.h"

enum { CELLS_PER_BYTE = 4, ZONE_BYTES = MT_MAP_ZONE_CELLS / CELLS_PER_BYTE };

static uint32_t hash_zone(const void *items, uint32_t position)
{
    return mt_index_mix((uint32_t)((const MtMapZone *)items)[position].number, 0);
}

static uint32_t *find_slot(const MtAddressMap *map, uintptr_t number)
{
    const uint32_t hash = hash_zone(&(MtMapZone){ .number = number }, 0);
    uint32_t attempt = 0;
    uint32_t *slot;
    while (*(slot = mt_index_slot(&map->index, hash, attempt)) &&
           map->zones.items[*slot - 1].number != number)
        attempt++;
    return slot;
}

static uint8_t *find_cells(MtAddressMap *map, uintptr_t number)
{
    if (map->latest.cells && map->latest.number == number)
        return map->latest.cells;
    uint32_t position = map->zones.count ? *find_slot(map, number) : 0;
    if (position)
        map->latest = map->zones.items[position - 1];
    return position ? map->latest.cells : NULL;
}

static uint8_t *add_zone(MtAddressMap *map, uintptr_t number)
{
    uint8_t *cells = mt_index_reserve(&map->index, map->zones.items, map->zones.count, hash_zone) &&
                             mt_array_reserve(&map->zones, map->zones.count + 1)
                         ? mt_budget_take(ZONE_BYTES)
                         : NULL;
    if (cells) {
        *find_slot(map, number) = map->zones.count + 1;
        map->zones.items[map->zones.count++] = (MtMapZone){ number, cells };
    }
    return cells;
}

unsigned mt_address_map_get(MtAddressMap *map, uintptr_t address)
{
    const uintptr_t cell = address / MT_MAP_CELL_BYTES;
    const uint8_t *cells = find_cells(map, cell / MT_MAP_ZONE_CELLS);
    return cells ? cells[cell / CELLS_PER_BYTE % ZONE_BYTES] >> cell % CELLS_PER_BYTE * 2 & 3 : 0;
}

bool mt_address_map_set(MtAddressMap *map, uintptr_t address, unsigned value)
{
    const uintptr_t cell = address / MT_MAP_CELL_BYTES;
    uint8_t *cells = find_cells(map, cell / MT_MAP_ZONE_CELLS);
    if (!cells && !(cells = add_zone(map, cell / MT_MAP_ZONE_CELLS)))
        return false;
    uint8_t *byte = &cells[cell / CELLS_PER_BYTE % ZONE_BYTES];
    const unsigned shift = cell % CELLS_PER_BYTE * 2;
    *byte = (uint8_t)((*byte & ~(3U << shift)) | value << shift);
    return true;
}

void mt_address_map_clear(MtAddressMap *map)
{
    for (uint32_t i = 0; i < map->zones.count; i++)
        mt_budget_give_back(map->zones.items[i].cells, ZONE_BYTES);
    mt_array_clear(&map->zones);
    mt_index_clear(&map->index);
    map->latest.cells = NULL;
}
