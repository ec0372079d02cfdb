/* What the window's state shares with its actions. */
#pragma once

#include "viewer/ui/capture-page.h"
#include "viewer/ui/status-page.h"
#include "viewer/ui/window.h"

struct _MvWindow {
    GtkApplicationWindow parent;
    GtkHeaderBar *header;
    GtkWidget *device_buttons;
    GtkStack *content;
    MvStatusPage *status_page;
    MvCapturePage *capture_page;

    const MvStartup *startup;
    MvQuery next_query;
    char *file_name;
    char *last_address;
    MvFeed *feed;
    MvSession *session;
};

void mv_window_add_actions(MvWindow *self);

/* Drops the capture, and shows `error` or else the start page. */
void mv_window_reset(MvWindow *self, const GError *error);
