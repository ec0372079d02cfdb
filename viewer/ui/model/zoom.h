/* Which stretch of time the timeline shows. None of this changes a figure. */
#pragma once

#include "viewer/ui/model/view.h"

/* Scales the span by `factor` around a tick, and moves it by `shift` times its length. */
void mv_request_zoom(MvRequest *self, const MvView *view, guint64 centre_tick, double factor,
                     double shift);

/* Keeps a live timeline as `view` has it, for as long as a range is chosen. */
void mv_request_hold_timeline(MvRequest *self, const MvView *view);
