#include "viewer/analysis/growth/grower.h"

#include "viewer/base/order.h"

static void clear_grower(gpointer data)
{
    g_clear_pointer(&((MvGrower *)data)->shares, g_array_unref);
}

GArray *mv_growers_new(void)
{
    GArray *growers = g_array_new(FALSE, FALSE, sizeof(MvGrower));
    g_array_set_clear_func(growers, clear_grower);
    return growers;
}

static int compare_rates(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvGrower *)a)->bytes_per_hour,
                         ((const MvGrower *)b)->bytes_per_hour);
}

void mv_growers_sort(GArray *growers)
{
    g_array_sort(growers, compare_rates);
}

void mv_grower_scale(MvGrower *self, double factor)
{
    self->bytes_per_hour = MAX(mv_round_rate((double)self->bytes_per_hour * factor), 1);
    self->charged_per_hour = mv_round_rate((double)self->charged_per_hour * factor);
    self->bytes = mv_round_rate((double)self->bytes * factor);
    self->gained_bytes = mv_round_rate((double)self->gained_bytes * factor);
    for (guint i = 0; i < MV_CURVE_POINTS; i++)
        self->curve[i] *= (float)factor;
}
