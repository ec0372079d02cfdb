/* The state of a search for one file. Each mv_search_offer function proposes paths, and all paths
 * are opened and verified in one place. Once the goal is met, an offer does nothing. Private to the
 * locator. */
#pragma once

#include "viewer/symbols/dir-index.h"
#include "viewer/symbols/locator.h"
#include "viewer/symbols/servers.h"

struct MvLocator {
    MvSymbolPaths *paths;
    MvActivity *activity;
    GPtrArray *roots;   /* Real paths of the sysroot and the other folders, and last "/". */
    char *sysroot;      /* Absolute, but with its links as the user gave them; may be NULL. */
    GPtrArray *indexes; /* MvDirIndex */
    int server_error;   /* An errno, once debuginfod has proved not worth waiting for. */
};

typedef struct {
    MvLocator *locator;
    const MvModuleInfo *module;
    MvModuleFiles *found;
    MvElfFile **goal;     /* One of the members of `found`. */
    const char *build_id; /* Of the goal; may be NULL. */
    const guint32 *crc;   /* Set while a debug link is followed. */
    GHashTable *tried;
} MvSearch;

void mv_search_offer(MvSearch *self, const char *path, gboolean is_desktops);
void mv_search_offer_in_roots(MvSearch *self, const char *prefix, const char *path);
void mv_search_offer_indexed(MvSearch *self, MvIndexKind kind, const char *key);
void mv_search_offer_fetched(MvSearch *self);
void mv_search_offer_served(MvSearch *self, MvServedKind kind);

/* Lists the folders and packages that were searched in vain. */
void mv_search_note_indexes(MvSearch *self);
