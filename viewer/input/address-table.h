/* The strings, modules and named addresses of an imported file. Each is numbered from 1. */
#pragma once

#include "viewer/input/chunk-writer.h"

typedef struct {
    guint32 function; /* Strings; 0 is none. */
    guint32 file;
    guint32 line;
} MvImportedFrame;

typedef struct {
    guint64 address;
    guint32 module;
    guint32 first_frame;
    guint32 frame_count;
} MvImportedAddress;

typedef struct MvAddressTable MvAddressTable;

MvAddressTable *mv_address_table_new(MvChunkWriter *chunks);
void mv_address_table_free(MvAddressTable *self);

/* Each returns FALSE past a limit, or if it refers to a string that there is not. Frames are added
 * to the latest place, innermost first. */
gboolean mv_address_table_add_string(MvAddressTable *self, const char *text);
gboolean mv_address_table_add(MvAddressTable *self, guint64 address, guint64 module_path);
gboolean mv_address_table_add_frame(MvAddressTable *self, guint64 function, guint64 file,
                                    guint64 line);

/* NULL if there is none. */
const MvImportedAddress *mv_address_table_get(const MvAddressTable *self, guint64 number);

/* Writes the chunks of names, after which the numbers are void. Sets errno on failure. */
gboolean mv_address_table_write_names(MvAddressTable *self, int fd);
