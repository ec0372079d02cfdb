#include "viewer/report/histograms.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>
#include <math.h>

enum { BAR_COLUMNS = 30, BOUNDS_COLUMNS = 24, VALUE_COLUMNS = 12 };

void mv_write_bar(guint64 value, guint64 highest, FILE *out)
{
    int length = (int)ceil((double)value / (double)MAX(highest, 1) * BAR_COLUMNS);
    fputs(length ? "  " : "", out);
    while (length--)
        putc('#', out);
    putc('\n', out);
}

static void write_histogram(const MvHistogram *histogram, char *(*describe)(MvBounds), FILE *out)
{
    guint first = MV_BUCKETS, last = 0;
    guint64 highest = 0;
    for (guint bucket = 0; bucket < MV_BUCKETS; bucket++) {
        if (!histogram->blocks[bucket])
            continue;
        first = MIN(first, bucket);
        last = bucket;
        highest = MAX(highest, histogram->blocks[bucket]);
    }
    if (!highest)
        fprintf(out, "  %s\n", _("There are none."));
    for (guint bucket = first; bucket <= last; bucket++) {
        g_autofree char *bounds = describe(mv_bucket_bounds(bucket));
        g_autofree char *blocks = mv_format_count(histogram->blocks[bucket]);
        g_autofree char *bytes = mv_format_bytes(histogram->bytes[bucket]);
        mv_write_cell(bounds, BOUNDS_COLUMNS, out);
        mv_write_cell(blocks, VALUE_COLUMNS, out);
        mv_write_cell(bytes, VALUE_COLUMNS, out);
        mv_write_bar(histogram->blocks[bucket], highest, out);
    }
}

void mv_write_histograms(const MvResult *result, FILE *out)
{
    fprintf(out, "\n%s\n", _("Blocks that were allocated, by size"));
    write_histogram(&result->sizes, mv_describe_sizes, out);
    fprintf(out, "\n%s\n", _("Blocks that were freed, by lifetime"));
    write_histogram(&result->lifetimes, mv_describe_lifetimes, out);
}

static void set_histogram(JsonObject *report, const char *name, const MvHistogram *histogram)
{
    JsonArray *array = mv_json_set_array(report, name);
    for (guint bucket = 0; bucket < MV_BUCKETS; bucket++) {
        MvBounds bounds = mv_bucket_bounds(bucket);
        if (!histogram->blocks[bucket])
            continue;
        JsonObject *object = mv_json_add_object(array);
        mv_json_set_number(object, "min", bounds.from);
        mv_json_set_number_or_null(object, "max", bounds.to != 0, bounds.to - 1);
        mv_json_set_number(object, "blocks", histogram->blocks[bucket]);
        mv_json_set_number(object, "bytes", histogram->bytes[bucket]);
    }
}

void mv_json_set_histograms(JsonObject *report, const MvResult *result)
{
    set_histogram(report, "sizes", &result->sizes);
    set_histogram(report, "lifetimes_ms", &result->lifetimes);
}
