#include "viewer/ui/model/zoom.h"

#include <math.h>

enum { LEAST_SPAN_TICKS = 20 };

static MvSpan get_shown(const MvView *view)
{
    return (MvSpan){ view->timeline->from_tick, view->timeline->to_tick };
}

void mv_request_zoom(MvRequest *self, const MvView *view, guint64 centre_tick, double factor,
                     double shift)
{
    /* The view may lag behind a wheel that turns quickly. */
    MvSpan old = self->zoom.to_tick && !self->zoom_follows_end ? self->zoom : get_shown(view);
    double first = (double)view->whole.from_tick, last = (double)view->whole.to_tick;
    double old_length = (double)(old.to_tick - old.from_tick), centre = (double)centre_tick;
    double length = round(MAX(old_length * factor, LEAST_SPAN_TICKS));
    double from = centre - (centre - (double)old.from_tick) * length / old_length + shift * length;
    if (length >= last - first) {
        self->zoom = (MvSpan){ 0 };
        self->zoom_follows_end = FALSE;
        return;
    }
    from = CLAMP(round(from), first, last - length);
    self->zoom = (MvSpan){ (guint64)from, (guint64)(from + length) };
    self->zoom_follows_end = view->is_live && from + length >= last;
}

void mv_request_hold_timeline(MvRequest *self, const MvView *view)
{
    if (self->zoom.to_tick)
        self->zoom = get_shown(view);
    else if (view->is_live)
        self->held = get_shown(view);
}
