/* The moment whose values the legend shows while the pointer is elsewhere. */
#include "viewer/analysis/timeline/timeline.h"

static void test_last_living_tick(void)
{
    g_autofree MvTimeline *timeline = g_new0(MvTimeline, 1);
    timeline->from_tick = 500;
    timeline->to_tick = 500 + 10 * MV_TIMELINE_COLUMNS;
    g_assert_cmpuint(mv_timeline_last_living_tick(timeline), ==, timeline->to_tick);
    timeline->bytes[MV_TRACK_HEAP][3] = 1;
    g_assert_cmpuint(mv_timeline_last_living_tick(timeline), ==, 530);
    timeline->bytes[MV_TRACK_RSS][7] = 1;
    g_assert_cmpuint(mv_timeline_last_living_tick(timeline), ==, 570);
    timeline->bytes[MV_TRACK_RSS][MV_TIMELINE_COLUMNS - 1] = 1;
    g_assert_cmpuint(mv_timeline_last_living_tick(timeline), ==, timeline->to_tick);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/legend/last-living-tick", test_last_living_tick);
    return g_test_run();
}
