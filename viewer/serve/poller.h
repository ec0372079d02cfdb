/* Keeps the latest totals of one device. Its thread connects, asks for them and hangs up, so
 * nothing accumulates however long it runs. Any thread may call these. */
#pragma once

#include "viewer/serve/reading.h"

typedef struct {
    guint64 interval_ms;
    MvQuery query;
    MvSymbolPaths paths;
    gboolean fetches_modules;
    void (*tell)(const char *message); /* When a device is lost or back. */
} MvPollSettings;

typedef struct MvPoller MvPoller;

/* Borrows `settings`. `key` may be NULL. */
MvPoller *mv_poller_new(const char *address, const char *key, const MvPollSettings *settings,
                        GError **error);
/* Later polls are moved earlier by `phase`, a fraction of the interval, so that many devices are
 * not all polled at once. */
void mv_poller_start(MvPoller *self, double phase);
void mv_poller_stop(MvPoller *self);
void mv_poller_free(MvPoller *self); /* Waits for its thread. */

/* The address, as it was given. */
const char *mv_poller_name(const MvPoller *self);

/* NULL unless the latest poll has succeeded. Unref it. */
MvReading *mv_poller_get_reading(MvPoller *self);

/* Call it every second or so: it ends a poll that has passed its limit of time or size. */
void mv_poller_supervise(MvPoller *self);
