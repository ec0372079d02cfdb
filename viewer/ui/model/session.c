#include "viewer/ui/model/session.h"

enum { MAX_STEPS = 200 };
enum { CHANGED, REQUEST_CHANGED, SELECTION_CHANGED, SIGNALS };

struct _MvSession {
    GObject parent;
    MvWorker *worker;
    GArray *steps; /* MvRequest */
    guint step;
    MvSelection *selection;
};

G_DEFINE_TYPE(MvSession, mv_session, G_TYPE_OBJECT)

static guint signals[SIGNALS];

static void on_worker_changed(MvSession *self)
{
    g_signal_emit(self, signals[CHANGED], 0);
}

static void announce_request(MvSession *self, gboolean interrupts)
{
    mv_worker_ask(self->worker, &g_array_index(self->steps, MvRequest, self->step), interrupts);
    g_signal_emit(self, signals[REQUEST_CHANGED], 0);
}

MvSession *mv_session_new(MvWorker *worker, const MvRequest *request)
{
    MvSession *self = g_object_new(mv_session_get_type(), NULL);
    self->worker = worker;
    g_signal_connect_object(worker, "changed", G_CALLBACK(on_worker_changed), self,
                            G_CONNECT_SWAPPED);
    g_array_append_val(self->steps, *request);
    announce_request(self, FALSE);
    return self;
}

MvWorker *mv_session_get_worker(MvSession *self)
{
    return self->worker;
}

MvView *mv_session_get_view(MvSession *self)
{
    return mv_worker_get_view(self->worker);
}

MvRequest mv_session_get_request(MvSession *self)
{
    return g_array_index(self->steps, MvRequest, self->step);
}

void mv_session_ask(MvSession *self, const MvRequest *request)
{
    g_array_set_size(self->steps, self->step + 1);
    g_array_append_val(self->steps, *request);
    if (self->steps->len > MAX_STEPS)
        g_array_remove_index(self->steps, 0);
    self->step = self->steps->len - 1;
    announce_request(self, TRUE);
}

void mv_session_amend(MvSession *self, const MvRequest *request)
{
    g_array_index(self->steps, MvRequest, self->step) = *request;
    announce_request(self, FALSE);
}

gboolean mv_session_can_go(MvSession *self, int steps)
{
    return self->step + steps < self->steps->len;
}

void mv_session_go(MvSession *self, int steps)
{
    if (!mv_session_can_go(self, steps))
        return;
    self->step += steps;
    announce_request(self, TRUE);
}

MvSelection *mv_session_get_selection(MvSession *self)
{
    return self->selection;
}

void mv_session_select(MvSession *self, MvSelection *selection, gboolean is_chosen)
{
    g_clear_pointer(&self->selection, mv_selection_unref);
    self->selection = selection;
    if (selection)
        selection->is_chosen = is_chosen;
    mv_worker_set_selection(self->worker, selection);
    g_signal_emit(self, signals[SELECTION_CHANGED], 0);
}

static void mv_session_finalize(GObject *object)
{
    MvSession *self = MV_SESSION(object);
    mv_worker_close(self->worker);
    g_object_unref(self->worker);
    g_clear_pointer(&self->selection, mv_selection_unref);
    g_array_unref(self->steps);
    G_OBJECT_CLASS(mv_session_parent_class)->finalize(object);
}

static void mv_session_class_init(MvSessionClass *class)
{
    static const char *const names[SIGNALS] = { "changed", "request-changed", "selection-changed" };
    G_OBJECT_CLASS(class)->finalize = mv_session_finalize;
    for (int i = 0; i < SIGNALS; i++) {
        signals[i] = g_signal_new(names[i], G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
    }
}

static void mv_session_init(MvSession *self)
{
    self->steps = g_array_new(FALSE, FALSE, sizeof(MvRequest));
}
