/* What each kind of site holds. Code asks this table rather than naming kinds, so a new kind needs
 * only a row. */
#pragma once

#include "common/format.h"

#include <stdbool.h>

typedef enum { MT_UNIT_NONE, MT_UNIT_BYTES } MtUnit;

typedef struct {
    const char *name;
    MtUnit unit;
    bool adds_to_heap;  /* Its bytes count in the process's heap and in the peak. */
    bool is_mapped;     /* Its bytes count in the process's mapped memory. */
    bool counts_blocks; /* It is released whole. A mapping can be released a page at a time. */
    bool is_scanned;    /* The leak scan tells whether its blocks are reachable. */
} MtSiteKindInfo;

/* A kind that a later release has added counts as nothing. */
static inline const MtSiteKindInfo *mt_site_kind(unsigned kind)
{
    static const MtSiteKindInfo kinds[] = {
        [MT_SITE_HEAP] = { "heap", MT_UNIT_BYTES, .adds_to_heap = true, .counts_blocks = true,
                           .is_scanned = true },
        [MT_SITE_MAPPING] = { "mapping", MT_UNIT_BYTES, .is_mapped = true },
        [MT_SITE_POOL] = { "pool", MT_UNIT_BYTES, .counts_blocks = true },
        [MT_SITE_KINDS] = { "unknown", MT_UNIT_NONE },
    };
    return &kinds[kind < MT_SITE_KINDS ? kind : MT_SITE_KINDS];
}
