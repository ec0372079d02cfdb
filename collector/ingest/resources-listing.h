/* Reads a part of /proc/PID/fd. It touches no file that a descriptor leads to, since that could
 * wait for a file server. */
#pragma once

#include "common/format.h"

#include <stdbool.h>
#include <stdint.h>

enum { MT_LISTED_DESCRIPTORS = 256 };

typedef struct {
    uint32_t count;
    uint32_t numbers[MT_LISTED_DESCRIPTORS]; /* In rising order. */
    uint8_t kinds[MT_LISTED_DESCRIPTORS];    /* MtSiteKind */
} MtDescriptorListing;

/* Lists the lowest descriptors from `first` on, of a process that joined as `uid`. Returns false if
 * we may not look, or if the process is dying or gone. */
bool mt_descriptor_listing_read(uint32_t pid, uint32_t uid, uint32_t first,
                                MtDescriptorListing *out);

bool mt_descriptor_listing_has(const MtDescriptorListing *listing, uint32_t number);

/* The kind of a descriptor whose link in /proc has this text. */
MtSiteKind mt_descriptor_kind_of_link(const char *link);
