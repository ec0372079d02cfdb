/* The six pages. Each is shown a session whose view is for that page, and then the same again
 * whenever there is news. With NULL it lets go of what it holds. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvOverviewPage, mv_overview_page, MV, OVERVIEW_PAGE, GtkScrolledWindow)
G_DECLARE_FINAL_TYPE(MvLeaksPage, mv_leaks_page, MV, LEAKS_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvFlamePage, mv_flame_page, MV, FLAME_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvTreePage, mv_tree_page, MV, TREE_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvFunctionsPage, mv_functions_page, MV, FUNCTIONS_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvHeapPage, mv_heap_page, MV, HEAP_PAGE, GtkScrolledWindow)

void mv_overview_page_show(GtkWidget *page, MvSession *session);
void mv_leaks_page_show(GtkWidget *page, MvSession *session);
void mv_flame_page_show(GtkWidget *page, MvSession *session);
void mv_tree_page_show(GtkWidget *page, MvSession *session);
void mv_functions_page_show(GtkWidget *page, MvSession *session);
void mv_heap_page_show(GtkWidget *page, MvSession *session);

/* Where the Overview lists a device's snapshots. */
GtkWidget *mv_overview_page_get_snapshots(MvOverviewPage *self);

/* What a page shows. */
typedef struct {
    MvSession *session;
    MvView *view;
} MvShown;

typedef enum {
    MV_NEWS_NONE,
    MV_NEWS_CLEARED,
    MV_NEWS_FIGURES,  /* The same question has a new answer. */
    MV_NEWS_QUESTION, /* The rows are others, so the place in them is no longer worth keeping. */
} MvNews;

MvNews mv_shown_update(MvShown *self, MvSession *session);

/* For an entry that edits the request's search. */
void mv_shown_search(MvShown *self, GtkEntry *entry);
void mv_shown_fill_search(MvShown *self, GtkEntry *entry);
