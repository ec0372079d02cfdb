/* Keeps a view of one capture up to date, indexing and querying on a worker, one job at a time.
 * Emits "changed" after each job that has something new. Use it from the main thread. */
#pragma once

#include "viewer/ui/view.h"

G_DECLARE_FINAL_TYPE(MvSession, mv_session, MV, SESSION, GObject)

/* `is_fed`: the file grows until mv_session_end_feed(). Any other is followed while it is locked.
 */
MvSession *mv_session_new(MvCapture *capture, const MvSymbolPaths *paths,
                          const MvViewRequest *request, gboolean is_fed);
void mv_session_end_feed(MvSession *self);

/* Stops for good. A job that is running ends unseen. */
void mv_session_close(MvSession *self);

const MvViewRequest *mv_session_get_request(MvSession *self);
void mv_session_set_request(MvSession *self, const MvViewRequest *request);

/* The ids of the rows that are open, for the call tree to keep. */
GHashTable *mv_session_get_open_rows(MvSession *self);

MvView *mv_session_get_view(MvSession *self);      /* NULL while it loads. */
double mv_session_get_progress(MvSession *self);   /* Of loading, from 0 to 1. */
const char *mv_session_get_error(MvSession *self); /* NULL unless it has failed. */
