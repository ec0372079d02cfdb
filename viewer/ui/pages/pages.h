/* The pages. Each is shown a session whose view is for that page, and then the same again
 * whenever there is news. With NULL it lets go of what it holds. */
#pragma once

#include "viewer/ui/model/session.h"
#include "viewer/ui/widgets/shown-view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvOverviewPage, mv_overview_page, MV, OVERVIEW_PAGE, GtkScrolledWindow)
G_DECLARE_FINAL_TYPE(MvLeaksPage, mv_leaks_page, MV, LEAKS_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvFlamePage, mv_flame_page, MV, FLAME_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvTreePage, mv_tree_page, MV, TREE_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvFunctionsPage, mv_functions_page, MV, FUNCTIONS_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvHeapPage, mv_heap_page, MV, HEAP_PAGE, GtkScrolledWindow)
G_DECLARE_FINAL_TYPE(MvCausesPage, mv_causes_page, MV, CAUSES_PAGE, GtkBox)
G_DECLARE_FINAL_TYPE(MvHoldersPage, mv_holders_page, MV, HOLDERS_PAGE, GtkBox)

void mv_overview_page_show(GtkWidget *page, MvSession *session);
void mv_leaks_page_show(GtkWidget *page, MvSession *session);
void mv_flame_page_show(GtkWidget *page, MvSession *session);
void mv_tree_page_show(GtkWidget *page, MvSession *session);
void mv_functions_page_show(GtkWidget *page, MvSession *session);
void mv_heap_page_show(GtkWidget *page, MvSession *session);
void mv_causes_page_show(GtkWidget *page, MvSession *session);
void mv_holders_page_show(GtkWidget *page, MvSession *session);

/* Where the Overview lists a device's snapshots. */
GtkWidget *mv_overview_page_get_snapshots(MvOverviewPage *self);
