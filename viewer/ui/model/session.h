/* The state that all of a capture's widgets share: the request with its history, the selection, and
 * the worker that keeps the view up to date. Use it from the main thread.
 *
 * Signals: "request-changed" at once, "changed" when the worker has news, "selection-changed". */
#pragma once

#include "viewer/ui/model/worker.h"

G_DECLARE_FINAL_TYPE(MvSession, mv_session, MV, SESSION, GObject)

/* Takes `worker`. */
MvSession *mv_session_new(MvWorker *worker, const MvRequest *request);
MvWorker *mv_session_get_worker(MvSession *self);
MvView *mv_session_get_view(MvSession *self); /* NULL while it loads. */

MvRequest mv_session_get_request(MvSession *self);

/* Makes a step that Back undoes. */
void mv_session_ask(MvSession *self, const MvRequest *request);
/* Changes the latest step. */
void mv_session_amend(MvSession *self, const MvRequest *request);

/* `steps` is -1 for Back and 1 for Forward. */
gboolean mv_session_can_go(MvSession *self, int steps);
void mv_session_go(MvSession *self, int steps);

MvSelection *mv_session_get_selection(MvSession *self); /* May be NULL. */
/* Takes `selection`, which may be NULL. */
void mv_session_select(MvSession *self, MvSelection *selection, gboolean is_chosen);
