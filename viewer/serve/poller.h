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
} MvFollowing;

typedef struct MvFollower MvFollower;

/* Borrows `settings`. `key` may be NULL. */
MvFollower *mv_follower_new(const char *address, const char *key, const MvFollowing *settings,
                            GError **error);
/* The polls after the first are brought forward by `phase` of an interval, to spread a fleet's. */
void mv_follower_start(MvFollower *self, double phase);
void mv_follower_stop(MvFollower *self);
void mv_follower_free(MvFollower *self); /* Waits for its thread. */

/* The address, as it was given. */
const char *mv_follower_name(const MvFollower *self);

/* NULL unless the latest poll has succeeded. Unref it. */
MvReading *mv_follower_get_reading(MvFollower *self);

/* Call it every second or so: it ends a poll that has passed its limit of time or size. */
void mv_follower_supervise(MvFollower *self);
