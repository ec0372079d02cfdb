/* Fills a temporary capture, from a device or from a local program. Emits "changed" when its state
 * does. Use it from the main thread. */
#pragma once

#include "viewer/capture/capture.h"

typedef enum {
    MV_FEED_CONNECTING,
    MV_FEED_NEEDS_KEY,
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
MvCapture *mv_feed_get_capture(MvFeed *self);

/* For a device. A `serial` of 0 stands for every process. */
void mv_feed_scan(MvFeed *self, guint64 serial);
void mv_feed_mark(MvFeed *self);

/* Ends a device's recording with exact totals. */
void mv_feed_finish(MvFeed *self);
/* Drops the link, or leaves the program to itself, and removes the temporary file. */
void mv_feed_close(MvFeed *self);

gboolean mv_feed_command_is_running(MvFeed *self);
/* Blocks, and returns the command's exit status as a shell would. */
int mv_feed_wait_for_command(MvFeed *self);
