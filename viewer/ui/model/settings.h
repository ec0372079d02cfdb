/* The window's preferences. Use them from the main thread. */
#pragma once

#include "viewer/symbols/symbolizer.h"

#include <gio/gio.h>

/* Call it once, before the rest. */
gboolean mv_settings_load(GError **error);
GSettings *mv_settings(void);

/* The paths of those that still exist, the latest first. */
GStrv mv_settings_list_recent_files(void);
void mv_settings_add_recent_file(const char *path);

/* Symbol paths that own their strings. */
typedef struct {
    char *sysroot; /* NULL if there is none. */
    GStrv debug_dirs;
    GStrv source_maps;
} MvPlaces;

void mv_places_clear(MvPlaces *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvPlaces, mv_places_clear)

/* Adds `paths` ahead of what it has. */
void mv_places_prefer(MvPlaces *self, const MvSymbolPaths *paths);

/* `base` with these places in it. It borrows from both. */
MvSymbolPaths mv_places_as_paths(const MvPlaces *self, const MvSymbolPaths *base);

/* `device` is an address's name, or empty for files and local programs. */
MvPlaces mv_settings_get_places(const char *device);
void mv_settings_set_places(const char *device, const MvPlaces *places);
