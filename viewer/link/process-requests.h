/* Lists, inspects, attaches to and detaches from the processes that run on a device. */
#pragma once

#include "viewer/link/link.h"
#include "viewer/link/process-list.h"

/* What came of a request. It starts zeroed, and may be filled in part after a failure. */
typedef struct {
    char *remark;      /* The device's own words, printable, or NULL. After a list, it says why this
                          viewer may not inspect or attach. */
    guint64 pid;       /* 0 if no such process was found. */
    guint64 serial;    /* 0 if it is not traced. */
    GArray *processes; /* MvListedProcess */
    char *path;        /* Of an inspection. */
} MvOutcome;

void mv_outcome_clear(MvOutcome *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvOutcome, mv_outcome_clear)

/* For a link that has connected. Fails, and says what to do, if the collector is too old. */
gboolean mv_link_check_process_requests(const MvLink *self, GError **error);

/* Whether the collector has any process, running or ended. This reads the start of its stream, so
 * call it in place of mv_link_record(). It is TRUE if that cannot be told. */
gboolean mv_link_has_processes(MvLink *self);

/* These block another thread while mv_link_record() runs. `word` is a pid or a name. They fail
 * with MV_LINK_ERROR_REFUSED if the device says no. */
gboolean mv_link_list_processes(MvLink *self, GCancellable *cancellable, MvOutcome *out,
                                GError **error);
gboolean mv_link_attach(MvLink *self, const char *word, GCancellable *cancellable, MvOutcome *out,
                        GError **error);
gboolean mv_link_detach(MvLink *self, const char *word, GCancellable *cancellable, MvOutcome *out,
                        GError **error);

/* Saves the capture as `path`, or in the cache if that is NULL. Its modules follow later, if
 * modules are fetched. */
gboolean mv_link_inspect(MvLink *self, const char *word, const char *path,
                         GCancellable *cancellable, MvOutcome *out, GError **error);
