#include "viewer/ui/widgets/timeline-area.h"

#include "viewer/draw/plot.h"
#include "viewer/ui/model/zoom.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>
#include <math.h>

enum { DRAG_THRESHOLD_PIXELS = 4, KEY_STEPS = 50 };

struct _MvTimelineArea {
    GtkDrawingArea parent;
    GtkGesture *drag;
    MvSession *session;
    MvView *view;
    const MvTimeline *share; /* Only compared: it tells when the picture is out of date. */
    MvDrawingCache picture;
    int natural_height;

    gboolean has_cursor;
    guint64 cursor_tick;
    guint64 anchor_tick;
    gboolean is_pressed;
    gboolean is_selecting;
};

G_DEFINE_TYPE(MvTimelineArea, mv_timeline_area, GTK_TYPE_DRAWING_AREA)

static MvPlot make_plot(MvTimelineArea *self)
{
    const MvResult *result = self->view->result;
    const MvSelection *selection = mv_session_get_selection(self->session);
    MvRequest request = mv_session_get_request(self->session);
    MvPlot plot = {
        .timeline = self->view->timeline,
        .share = selection ? mv_worker_get_share(mv_session_get_worker(self->session)) : NULL,
        .share_name = selection ? mv_selection_frame(selection)->name : NULL,
        .has_cursor = self->has_cursor,
        .cursor_tick = self->cursor_tick,
        .hint = mv_query_has_range(&request.query) ? NULL : _("Drag to select a range"),
    };
    if (result->processes->len == 1 && self->view->request.metric == MV_METRIC_PEAK)
        plot.peak_tick = g_array_index(result->processes, MvProcessResult, 0).peak_tick;
    if (mv_query_has_range(&request.query)) {
        gboolean is_instant = request.query.is_instant;
        plot.selection_from = is_instant ? request.query.to_tick - 1 : request.query.from_tick;
        plot.selection_to = request.query.to_tick;
        /* While the pointer drags, the result is still that of an earlier range. */
        if (result->is_widened && result->query.from_tick == request.query.from_tick &&
            result->query.to_tick == request.query.to_tick) {
            plot.selection_from = result->from_tick;
            plot.selection_to = result->to_tick;
        }
    }
    if (request.comparison == MV_COMPARE_RANGE) {
        plot.baseline_from = request.baseline_range.from_tick;
        plot.baseline_to = request.baseline_range.to_tick;
    }
    return plot;
}

static void paint_curves(const MvCanvas *canvas, gpointer widget)
{
    MvPlot plot = make_plot(widget);
    mv_plot_draw_curves(&plot, canvas);
}

static gboolean mv_timeline_area_draw(GtkWidget *widget, cairo_t *cr)
{
    MvTimelineArea *self = MV_TIMELINE_AREA(widget);
    if (!self->view)
        return GDK_EVENT_PROPAGATE;
    MvCanvas canvas = mv_widget_canvas(widget, cr);
    MvPlot plot = make_plot(self);
    mv_drawing_cache_show(&self->picture, widget, &canvas, paint_curves);
    mv_plot_draw_overlay(&plot, &canvas);
    if (gtk_widget_has_visible_focus(widget))
        gtk_render_focus(gtk_widget_get_style_context(widget), cr, 0, 0, canvas.width,
                         canvas.height);
    return GDK_EVENT_PROPAGATE;
}

static guint64 tick_at(MvTimelineArea *self, double x)
{
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self), NULL);
    return mv_plot_tick_at(&(MvPlot){ .timeline = self->view->timeline }, &canvas, x);
}

static void describe(MvTimelineArea *self, guint64 tick)
{
    g_autofree char *description = mv_plot_describe(self->view->timeline, tick);
    mv_widget_set_accessible_description(self, description);
}

static void move_cursor(MvTimelineArea *self, guint64 tick)
{
    self->has_cursor = TRUE;
    self->cursor_tick = tick;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* From the anchor to the cursor. All of one drag is one step in the history. */
static void select_range(MvTimelineArea *self)
{
    if (self->anchor_tick == self->cursor_tick)
        return;
    MvRequest request = mv_session_get_request(self->session);
    mv_request_hold_timeline(&request, self->view);
    mv_request_set_range(&request, MIN(self->anchor_tick, self->cursor_tick),
                         MAX(self->anchor_tick, self->cursor_tick));
    (self->is_selecting ? mv_session_amend : mv_session_ask)(self->session, &request);
    self->is_selecting = TRUE;
}

static void select_instant(MvTimelineArea *self)
{
    MvRequest request = mv_session_get_request(self->session);
    mv_request_hold_timeline(&request, self->view);
    mv_request_set_instant(&request, MIN(self->cursor_tick, self->view->timeline->to_tick - 1));
    mv_session_ask(self->session, &request);
}

static void on_drag_begin(MvTimelineArea *self, double x)
{
    if (!self->view)
        return;
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->is_pressed = TRUE;
    self->is_selecting = FALSE;
    self->anchor_tick = tick_at(self, x);
    move_cursor(self, self->anchor_tick);
}

static void on_drag_update(MvTimelineArea *self, double offset_x)
{
    double start_x;
    if (!self->is_pressed || (!self->is_selecting && fabs(offset_x) < DRAG_THRESHOLD_PIXELS) ||
        !gtk_gesture_drag_get_start_point(GTK_GESTURE_DRAG(self->drag), &start_x, NULL))
        return;
    move_cursor(self, tick_at(self, start_x + offset_x));
    select_range(self);
}

static void on_drag_end(MvTimelineArea *self)
{
    if (self->is_pressed && !self->is_selecting)
        select_instant(self);
    self->is_pressed = self->is_selecting = FALSE;
}

static gboolean on_motion(MvTimelineArea *self, GdkEventMotion *event)
{
    if (self->view && !self->is_pressed)
        move_cursor(self, tick_at(self, event->x));
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_leave(MvTimelineArea *self)
{
    self->has_cursor = self->is_pressed;
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return GDK_EVENT_PROPAGATE;
}

static void zoom(MvTimelineArea *self, double factor, double shift)
{
    MvRequest request = mv_session_get_request(self->session);
    mv_request_zoom(&request, self->view, self->cursor_tick, factor, shift);
    mv_session_amend(self->session, &request);
}

static gboolean on_scroll(MvTimelineArea *self, GdkEventScroll *event)
{
    double x = 0,
           y = event->direction == GDK_SCROLL_UP || event->direction == GDK_SCROLL_LEFT ? -1 : 1;
    if (!self->view)
        return GDK_EVENT_PROPAGATE;
    if (event->direction == GDK_SCROLL_SMOOTH)
        gdk_event_get_scroll_deltas((GdkEvent *)event, &x, &y);
    move_cursor(self, tick_at(self, event->x));
    gboolean zooms = event->state & GDK_CONTROL_MASK;
    zoom(self, zooms ? pow(1.4, y) : 1, zooms ? 0 : (x + y) / 10);
    return GDK_EVENT_STOP;
}

static void step_cursor(MvTimelineArea *self, int direction, gboolean extends)
{
    const MvTimeline *timeline = self->view->timeline;
    double step = ceil((double)(timeline->to_tick - timeline->from_tick) / KEY_STEPS);
    double unit = pow(10, floor(log10(step)));
    double tick = round(((double)self->cursor_tick + direction * step) / unit) * unit;
    if (!extends || !self->is_selecting)
        self->anchor_tick = self->cursor_tick;
    self->is_selecting &= extends;
    move_cursor(self, (guint64)CLAMP(tick, (double)timeline->from_tick, (double)timeline->to_tick));
    describe(self, self->cursor_tick);
    if (extends)
        select_range(self);
}

static gboolean on_key_press(MvTimelineArea *self, GdkEventKey *event)
{
    if (!self->view || event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK))
        return GDK_EVENT_PROPAGATE;
    guint key = event->keyval;
    if (!self->has_cursor)
        self->cursor_tick = self->view->timeline->from_tick;
    if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        step_cursor(self, key == GDK_KEY_Left ? -1 : 1, (event->state & GDK_SHIFT_MASK) != 0);
    else if (key == GDK_KEY_Return || key == GDK_KEY_space)
        select_instant(self);
    else if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_minus)
        zoom(self, key == GDK_KEY_minus ? 2 : 0.5, 0);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

void mv_timeline_area_show(MvTimelineArea *self, MvSession *session)
{
    MvView *view = session ? mv_session_get_view(session) : NULL;
    const MvTimeline *share = view ? mv_worker_get_share(mv_session_get_worker(session)) : NULL;
    /* A live timeline would slide away under a button that is held down. */
    if (view && self->is_pressed && !self->is_selecting)
        return;
    if (view != self->view || share != self->share)
        mv_drawing_cache_drop(&self->picture);
    g_set_object(&self->session, session);
    mv_view_keep(&self->view, view);
    self->share = share;
    self->is_pressed &= view != NULL;
    gtk_widget_queue_draw(GTK_WIDGET(self));
    if (!view)
        return;
    describe(self, self->has_cursor ? self->cursor_tick : view->timeline->to_tick);
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self), NULL);
    int height = mv_plot_natural_height(view->timeline, &canvas);
    if (height != self->natural_height)
        gtk_widget_set_size_request(GTK_WIDGET(self), -1, self->natural_height = height);
}

static void mv_timeline_area_dispose(GObject *object)
{
    MvTimelineArea *self = MV_TIMELINE_AREA(object);
    mv_timeline_area_show(self, NULL);
    mv_drawing_cache_drop(&self->picture);
    g_clear_object(&self->drag);
    G_OBJECT_CLASS(mv_timeline_area_parent_class)->dispose(object);
}

static void mv_timeline_area_class_init(MvTimelineAreaClass *class)
{
    G_OBJECT_CLASS(class)->dispose = mv_timeline_area_dispose;
    GTK_WIDGET_CLASS(class)->draw = mv_timeline_area_draw;
}

static void mv_timeline_area_init(MvTimelineArea *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    gtk_widget_set_can_focus(widget, TRUE);
    gtk_widget_add_events(widget, GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK |
                                      GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK);
    mv_widget_set_accessible_name(self, _("Memory over time"));
    self->drag = gtk_gesture_drag_new(widget);
    g_signal_connect_swapped(self->drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(self->drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(self->drag, "drag-end", G_CALLBACK(on_drag_end), self);
    g_signal_connect(self, "motion-notify-event", G_CALLBACK(on_motion), NULL);
    g_signal_connect(self, "leave-notify-event", G_CALLBACK(on_leave), NULL);
    g_signal_connect(self, "focus-out-event", G_CALLBACK(on_leave), NULL);
    g_signal_connect(self, "scroll-event", G_CALLBACK(on_scroll), NULL);
    g_signal_connect(self, "key-press-event", G_CALLBACK(on_key_press), NULL);
}
