/* What the window shows in place of a capture. Its buttons activate the window's actions. */
#pragma once

#include <gtk/gtk.h>

typedef enum {
    MV_STATUS_NOTHING_OPEN,
    MV_STATUS_LOADING,
    MV_STATUS_CONNECTING,
    MV_STATUS_NEEDS_KEY,
    MV_STATUS_NEEDS_DEPLOYING,
    MV_STATUS_UNREACHABLE,
    MV_STATUS_FAILED,
} MvStatus;

G_DECLARE_FINAL_TYPE(MvStatusPage, mv_status_page, MV, STATUS_PAGE, GtkScrolledWindow)

/* `detail` need not be printable. `progress` counts while loading, and is negative if unknown. */
void mv_status_page_show(MvStatusPage *self, MvStatus status, const char *detail, double progress);

const char *mv_status_page_get_key(MvStatusPage *self);
