/* Prints a capture's samples one by one, and where any are missing. The capture may be growing. */
#pragma once

#include "viewer/analysis/query/query.h"

#include <stdio.h>

typedef struct MvScript MvScript;

/* Of `query`, it uses the resolver, the pid, the range and the events. It borrows
 * that and `capture`. */
MvScript *mv_script_new(MvCapture *capture, const MvQuery *query, gboolean has_whole_stacks,
                        FILE *out);
void mv_script_free(MvScript *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvScript, mv_script_free)

/* Prints what is new. It holds samples back for a while if their kernel names have not come. */
gboolean mv_script_continue(MvScript *self, gint64 now_us, GError **error);

/* Prints all the rest. */
gboolean mv_script_finish(MvScript *self, GError **error);
