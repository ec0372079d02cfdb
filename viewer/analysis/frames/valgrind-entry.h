/* One entry of a Valgrind suppression file: reading it a line at a time, and matching it. */
#pragma once

#include "common/allocators.h"
#include "viewer/analysis/frames/resolver.h"

typedef struct MvValgrindEntry MvValgrindEntry;

/* For the lines that follow a "{". */
MvValgrindEntry *mv_valgrind_entry_new(void);
MvValgrindEntry *mv_valgrind_entry_ref(MvValgrindEntry *self);
void mv_valgrind_entry_unref(MvValgrindEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvValgrindEntry, mv_valgrind_entry_unref)

/* Takes a line that is trimmed, printable and not empty, up to and including the "}". Returns NULL,
 * or what is wrong with it. */
const char *mv_valgrind_entry_add_line(MvValgrindEntry *self, const char *line);

/* NULL unless it is a Memcheck:Leak entry. */
const char *mv_valgrind_entry_leak_name(const MvValgrindEntry *self);

/* How many of the innermost frames are forms of operator new. */
guint mv_count_operators_new(const GArray *stack);

/* `frames` has MvStackFrame, and `allocator` stands for one more frame inside them. */
gboolean mv_valgrind_entry_matches(const MvValgrindEntry *self, MtLeakClass class,
                                   MtAllocator allocator, const GArray *frames);
