#include "viewer/ui/widgets/shown-view.h"

static gboolean has_the_same_rows(const MvRequest *a, const MvRequest *b)
{
    return mv_request_counts_the_same(a, b) && a->is_tree_bottom_up == b->is_tree_bottom_up &&
           a->grouping == b->grouping && a->search == b->search && a->order == b->order &&
           a->is_order_reversed == b->is_order_reversed;
}

MvNews mv_shown_view_update(MvShownView *self, MvSession *session)
{
    MvView *view = session ? mv_session_get_view(session) : NULL;
    if (view == self->view)
        return MV_NEWS_NONE;
    gboolean is_same_question = view && self->view && session == self->session &&
                                self->view->profile->entry_count &&
                                has_the_same_rows(&view->request, &self->view->request);
    g_set_object(&self->session, session);
    mv_view_keep(&self->view, view);
    return !view ? MV_NEWS_CLEARED : is_same_question ? MV_NEWS_FIGURES : MV_NEWS_QUESTION;
}

void mv_shown_view_search(MvShownView *self, GtkEntry *entry)
{
    if (!self->session)
        return;
    MvRequest request = mv_session_get_request(self->session);
    const char *old = request.search;
    request.search = mv_intern(gtk_entry_get_text(entry));
    if (request.search != old)
        mv_session_amend(self->session, &request);
}

void mv_shown_view_fill_search(MvShownView *self, GtkEntry *entry)
{
    const char *search = mv_session_get_request(self->session).search;
    if (!gtk_widget_is_focus(GTK_WIDGET(entry)))
        gtk_entry_set_text(entry, search ? search : "");
}
