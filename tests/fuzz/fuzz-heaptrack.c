/* Converts a heaptrack file, and writes what comes of it in the formats that need no fonts. */
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/export/writers.h"
#include "viewer/input/heaptrack.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static void write_formats(MvCapture *capture)
{
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &(MvSymbolPaths){ 0 });
    MvQuery query = MV_QUERY_EVERYTHING;
    query.resolver = resolver;
    query.stack_metrics = 1U << MV_METRIC_LIVE;
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, NULL);
    FILE *out = fopen("/dev/null", "we");
    g_assert_true(result && out);
    MvWriteOptions what = { .result = result, .metric = MV_METRIC_LIVE };
    g_assert_true(mv_write_pprof(&what, out, NULL) && mv_write_callgrind(&what, out, NULL) &&
                  mv_write_speedscope(&what, out, NULL) && mv_write_massif(&what, out, NULL) &&
                  mv_write_chrome_trace(&what, out, NULL));
    fclose(out);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(fd >= 0 && mv_write_all(fd, data, size));
    int capture_fd = mv_heaptrack_detect(fd) ? mv_heaptrack_convert(fd, "input", NULL) : -1;
    close(fd);
    if (capture_fd < 0)
        return 0;
    g_autoptr(MvCapture) capture = mv_capture_new(capture_fd, "input");
    g_assert_true(mv_capture_update(capture, G_MAXINT64, NULL));
    write_formats(capture);
    return 0;
}
