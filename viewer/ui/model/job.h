/* What a worker hands to its thread, and gets back. */
#pragma once

#include "viewer/ui/model/view.h"

typedef struct MvJob MvJob;

struct MvJob {
    void (*run)(MvJob *self, GCancellable *cancellable);
    MvRequest request;
    MvCapture *capture;
    MvResolver *resolver;
    MvCapture *other_capture; /* Like all the following pointers, may be NULL. */
    MvResolver *other_resolver;
    MvView *previous;
    MvSelection *selection;
    GHashTable *open_rows;
    gboolean needs_view; /* Even if the file has not grown. */
    gboolean is_stale;   /* The previous view is out of date. The job updates this. */
    gboolean is_live;    /* The file is still growing. The job updates this too. */

    GTask *writing; /* Its data is an MvOutput. */

    /* The outcome. */
    gboolean has_more;
    double progress;
    MvView *view;
    MvTimeline *share;
    GError *error;
};

/* Indexes for a moment, and makes a view if there is reason to. */
void mv_job_update(MvJob *self, GCancellable *cancellable);

/* Traces the selection's share over the previous view's timeline. */
void mv_job_trace_share(MvJob *self, GCancellable *cancellable);

/* Completes `writing`. */
void mv_job_write(MvJob *self, GCancellable *cancellable);

void mv_job_free(MvJob *self);
