/* The perf events that a device offers, from its answer to a request for that list. */
#pragma once

#include "common/perf-format.h"

#include <glib.h>

/* Its strings are as the device sent them. */
typedef struct {
    guint64 kind; /* MtOfferKind, or one that a later version added. */
    char *name;   /* Empty if it has a problem. */
    char *problem;
} MvOffer;

/* MvOffer for each row, or NULL if the payload is malformed. */
GArray *mv_offers_parse(const void *payload, gsize size);
