/* The timeline's tracks for perf events and for the whole device. Private to this folder. */
#pragma once

#include "viewer/analysis/timeline/timeline.h"

/* Fills `names`, which has room for MV_TIMELINE_MAX_EVENTS, and returns their count. */
guint mv_timeline_list_events(const MvPerf *perf, const char **names);

/* `track` has its name. */
void mv_timeline_fill_event(const MvTimeline *self, const MvQuery *query, const MvPerf *perf,
                            MvEventTrack *track);
void mv_timeline_fill_device(MvTimeline *self, const MvQuery *query, const MvCapture *capture);
