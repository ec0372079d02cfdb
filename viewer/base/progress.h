/* A line on the terminal that tells what takes so long. It shows once a task has lasted half a
 * second, and is wiped when that ends. Only the thread that enabled it has any effect. */
#pragma once

#include <glib.h>

/* Does nothing unless standard error is a terminal. */
void mv_progress_enable(void);

typedef struct MvProgress MvProgress;

/* `format` takes `subject`. A task within another takes the line over until it ends. The result
 * may be NULL, which the calls below accept. Write nothing to the terminal until it is ended. */
MvProgress *mv_progress_begin(const char *format, const char *subject);
void mv_progress_set(MvProgress *self, guint64 done, guint64 total);
void mv_progress_end(MvProgress *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvProgress, mv_progress_end)

/* A task that lasts until `text` is NULL. A `fraction` below 0 is unknown. */
void mv_progress_show_activity(const char *text, double fraction);

/* For a task that lasts as long as the scope. */
#define MV_PROGRESS_SCOPE(format, subject) \
    G_GNUC_UNUSED g_autoptr(MvProgress) scope_progress = mv_progress_begin(format, subject)
