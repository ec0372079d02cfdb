/* Runs the jobs that read one capture, one at a time, off the main thread: indexing what is new,
 * making a view, and, when nothing else waits, tracing a function's share of the heap curve.
 * Use it from the main thread. Emits "changed" when any of its getters has a new answer. */
#pragma once

#include "viewer/export/formats.h"
#include "viewer/ui/model/output.h"

G_DECLARE_FINAL_TYPE(MvWorker, mv_worker, MV, WORKER, GObject)

/* `is_fed`: the file grows until mv_worker_end_feed(). Any other is followed while it is locked. */
MvWorker *mv_worker_new(MvCapture *capture, const MvSymbolPaths *paths, gboolean is_fed);
void mv_worker_end_feed(MvWorker *self);

/* Stops for good. A job that is running ends unseen. */
void mv_worker_close(MvWorker *self);

/* Unless it `interrupts`, a running query is left to finish, so that a drag shows results. */
void mv_worker_ask(MvWorker *self, const MvRequest *request, gboolean interrupts);
void mv_worker_set_selection(MvWorker *self, MvSelection *selection);
void mv_worker_set_symbol_paths(MvWorker *self, const MvSymbolPaths *paths);

/* The capture to compare with, which is indexed when a request first needs it. */
void mv_worker_set_other_capture(MvWorker *self, MvCapture *capture, const MvSymbolPaths *paths);

/* Exports the view, or with no `format` saves the capture, even if the worker is closed meanwhile.
 * The task's result is a boolean. */
void mv_worker_write(MvWorker *self, const MvFormat *format, const char *path,
                     GAsyncReadyCallback callback, gpointer data);

MvResolver *mv_worker_get_resolver(MvWorker *self);
GHashTable *mv_worker_get_open_rows(MvWorker *self); /* For the call tree to change. */
MvView *mv_worker_get_view(MvWorker *self);          /* NULL while it loads. */
const char *mv_worker_get_error(MvWorker *self);     /* Why the latest request failed, or NULL. */

/* A timeline with the selected function's share, or NULL. It may be older than the view. */
const MvTimeline *mv_worker_get_share(MvWorker *self);

/* Whether the view does not answer the latest request yet. */
gboolean mv_worker_is_behind(MvWorker *self);

/* What it is doing. `fraction` is negative if there is no telling how far that is. */
char *mv_worker_describe_work(MvWorker *self, double *fraction);

/* Opens a file and checks its header, leaving the rest for a worker. */
MvCapture *mv_capture_open_header(const char *path, GError **error);
