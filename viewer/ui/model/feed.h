/* Fills a temporary capture, from a device or from a local program. Emits "changed" when its state
 * does. Use it from the main thread. */
#pragma once

#include "viewer/capture/capture.h"
#include "viewer/ui/model/remote.h"

typedef enum {
    MV_FEED_CONNECTING,
    MV_FEED_NEEDS_KEY,
    MV_FEED_NEEDS_DEPLOYING,
    MV_FEED_FAILED, /* Before anything was recorded. */
    MV_FEED_RECORDING,
    MV_FEED_LINK_LOST,
    MV_FEED_ENDED,
} MvFeedState;

G_DECLARE_FINAL_TYPE(MvFeed, mv_feed, MV, FEED, GObject)

/* `key` may be NULL. */
MvFeed *mv_feed_new_for_device(const char *address, const char *key, GError **error);
MvFeed *mv_feed_new_for_command(char *const *command, GError **error);

MvFeedState mv_feed_get_state(MvFeed *self);
const char *mv_feed_get_problem(MvFeed *self); /* May be NULL. */
const char *mv_feed_get_name(MvFeed *self);    /* The address, or the program. */
gboolean mv_feed_is_device(MvFeed *self);
MvRemote *mv_feed_get_remote(MvFeed *self); /* May be NULL for a local program. */
MvCapture *mv_feed_get_capture(MvFeed *self);

/* Starts a device's feed. The modules that `paths` lacks are fetched. */
void mv_feed_connect(MvFeed *self, const MvSymbolPaths *paths);
/* Drops the link, or leaves the program to itself, and removes the temporary file. */
void mv_feed_close(MvFeed *self);

gboolean mv_feed_command_is_running(MvFeed *self);
/* Blocks, and returns the command's exit status as a shell would. */
int mv_feed_wait_for_command(MvFeed *self);
