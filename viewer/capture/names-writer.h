/* Writes the chunks that packed-names.h reads. They belong right after a stream's header. */
#pragma once

#include "viewer/capture/packed-names.h"

typedef struct MvNamesWriter MvNamesWriter;

MvNamesWriter *mv_names_writer_new(int fd);

/* `warning` may be NULL. */
void mv_names_writer_begin_module(MvNamesWriter *self, guint32 module, MvSymbolLevel level,
                                  const char *warning);

/* Takes at least one location, innermost first, and copies what it needs. */
void mv_names_writer_add(MvNamesWriter *self, guint64 address, gboolean is_return_address,
                         const MvLocation *locations, guint count);

/* Frees the writer. Returns FALSE, with errno set, if a write has failed. */
gboolean mv_names_writer_finish(MvNamesWriter *self);
