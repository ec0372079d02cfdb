/* The machine code in a module's file. Use each MvCodeFile from one thread at a time. */
#pragma once

#include <glib.h>

/* One function. */
typedef struct {
    const char *path;    /* Of the ELF file, which lives as long as the symbolizer. */
    guint64 start;       /* Without a mode bit. */
    gboolean is_compact; /* Thumb, MIPS16 or microMIPS. */
    GBytes *bytes;       /* Unref it. */
} MvCode;

typedef struct MvCodeFile MvCodeFile;

/* `path` has just been verified. Returns NULL if it cannot be read. */
MvCodeFile *mv_code_file_open(const char *path);
void mv_code_file_free(MvCodeFile *self); /* Accepts NULL. */

/* Finds a function with no symbol, from unwind tables or its prologue. `start` gets the mode bit,
 * and `bytes` 0 if the size is unknown. */
gboolean mv_code_file_find_function(MvCodeFile *self, guint64 address, gboolean is_return_address,
                                    guint64 *start, guint64 *bytes);

/* Fills in the path and the bytes from `code->start` on, as far as the segment has them. */
gboolean mv_code_file_read(MvCodeFile *self, guint64 bytes, MvCode *code);
