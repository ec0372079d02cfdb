/* What the window's state shares with its actions. */
#pragma once

#include "viewer/ui/capture-page.h"
#include "viewer/ui/model/settings.h"
#include "viewer/ui/processes-page.h"
#include "viewer/ui/status-page.h"
#include "viewer/ui/window.h"

/* Whether the device's processes are shown in place of the capture. */
typedef enum { MV_LIST_IF_NOTHING_IS_TRACED, MV_LIST_SHOWN, MV_LIST_HIDDEN } MvListChoice;

struct _MvWindow {
    GtkApplicationWindow parent;
    GtkHeaderBar *header;
    GtkMenuButton *recent_button;
    GtkMenuButton *menu_button;
    GtkWidget *device_buttons;
    GtkStack *content;
    MvStatusPage *status_page;
    MvCapturePage *capture_page;
    MvProcessesPage *processes_page;
    GtkWidget *processes_button;

    const MvStartup *startup;
    gboolean uses_startup_query;
    char *file_name;
    char *file_folder;
    char *last_address;
    char *device; /* Whose symbol paths are in use; empty for files. */
    MvPlaces places;
    MvFeed *feed;
    MvSession *session;
    MvListChoice list_choice;
    guint work_timer;
    gboolean was_behind;
};

typedef struct {
    const char *name;
    GCallback run; /* Takes the window and the parameter. */
    const char *parameter;
} MvWindowCommand;

void mv_window_add_commands(MvWindow *self, const MvWindowCommand *commands, gsize count);
void mv_window_add_behaviour(MvWindow *self);
void mv_window_show_refusal(MvWindow *self, const char *reason);
void mv_window_add_actions(MvWindow *self);
void mv_window_add_device_actions(MvWindow *self);
void mv_window_update_device_actions(MvWindow *self, const MvView *view);
gboolean mv_window_lists_processes(MvWindow *self, const MvView *view);
void mv_window_connect_processes_page(MvWindow *self);
void mv_window_refresh(MvWindow *self);
void mv_window_add_menus(MvWindow *self);
void mv_window_enable(MvWindow *self, const char *action, gboolean is_enabled);

/* Drops the capture, and shows `error` or else the start page. */
void mv_window_reset(MvWindow *self, const GError *error);

/* This window, or a new one if this one has a recording that would be lost. */
MvWindow *mv_window_choose_for_opening(MvWindow *self);

/* These return at once. `device` is as for mv_window_show_capture(). */
void mv_window_open_path(MvWindow *self, const char *path, const char *device);
void mv_window_open_baseline(MvWindow *self, const char *path);

/* A failure never takes away what is being shown. */
void mv_window_report(MvWindow *self, const char *title, const GError *error);

/* These borrow from the window. */
MvSymbolPaths mv_window_get_symbol_paths(MvWindow *self);

char *mv_window_describe_view(const MvView *view, gboolean is_link_lost);
