/* Two bits for each 16 bytes of the parts of an address space that are in use: a sixtieth of their
 * size. */
#pragma once

#include "collector/base/budget.h"
#include "collector/base/index.h"

enum { MT_MAP_CELL_BYTES = 16, MT_MAP_ZONE_CELLS = 4096 };

typedef struct {
    uintptr_t number;
    uint8_t *cells;
} MtMapZone;

/* All zeros is a map of zeros. */
typedef struct {
    MT_ARRAY(MtMapZone) zones;
    MtIndex index;
    MtMapZone latest; /* Neighbours are often asked for in a row. */
} MtAddressMap;

unsigned mt_address_map_get(MtAddressMap *map, uintptr_t address);

/* Returns false past the memory limit. */
bool mt_address_map_set(MtAddressMap *map, uintptr_t address, unsigned value);

void mt_address_map_clear(MtAddressMap *map);
