/* The view that a page or widget is showing, and how a newer view differs from it. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

typedef struct {
    MvSession *session;
    MvView *view;
} MvShownView;

typedef enum {
    MV_NEWS_NONE,
    MV_NEWS_CLEARED,
    MV_NEWS_FIGURES,  /* The same question has a new answer. */
    MV_NEWS_QUESTION, /* The rows are different, so the scroll position is not worth keeping. */
} MvNews;

MvNews mv_shown_view_update(MvShownView *self, MvSession *session);

/* For an entry that edits the request's search. */
void mv_shown_view_search(MvShownView *self, GtkEntry *entry);
void mv_shown_view_fill_search(MvShownView *self, GtkEntry *entry);
