/* The strings, modules and named addresses of an imported file. Each is numbered from 1. */
#pragma once

#include "viewer/input/chunk-writer.h"

typedef struct {
    guint32 function; /* Strings; 0 is none. */
    guint32 file;
    guint32 line;
} MvPlaceFrame;

typedef struct {
    guint64 address;
    guint32 module;
    guint32 first_frame;
    guint32 frame_count;
} MvPlace;

typedef struct MvPlaces MvPlaces;

MvPlaces *mv_places_new(MvChunks *chunks);
void mv_places_free(MvPlaces *self);

/* Each returns FALSE past a limit, or if it refers to a string that there is not. Frames are added
 * to the latest place, innermost first. */
gboolean mv_places_add_string(MvPlaces *self, const char *text);
gboolean mv_places_add(MvPlaces *self, guint64 address, guint64 module_path);
gboolean mv_places_add_frame(MvPlaces *self, guint64 function, guint64 file, guint64 line);

/* NULL if there is none. */
const MvPlace *mv_places_get(const MvPlaces *self, guint64 number);

/* Writes the chunks of names, after which the numbers are void. Sets errno on failure. */
gboolean mv_places_write_names(MvPlaces *self, int fd);
