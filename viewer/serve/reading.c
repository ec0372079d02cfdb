#include "viewer/serve/reading.h"

#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/base/text.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

enum { MAX_PROGRAMS = 256, SECONDS_PER_HOUR = 3600 };

static void free_program(gpointer data)
{
    g_free(((MvProgram *)data)->name);
    g_free(data);
}

static void clear_reading(gpointer data)
{
    MvReading *self = data;
    g_free(self->device);
    close(self->fd);
    g_ptr_array_unref(self->programs);
}

MvReading *mv_reading_ref(MvReading *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_reading_unref(MvReading *self)
{
    g_atomic_rc_box_release_full(self, clear_reading);
}

MvResult *mv_reading_query(const MvReading *self, const MvQuery *query, const MvSymbolPaths *paths,
                           GError **error)
{
    int fd = fcntl(self->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        mv_set_file_error(error, _("Could not read “%s”: %s"), self->device);
        return NULL;
    }
    g_autoptr(MvCapture) capture = mv_capture_new(fd, self->device);
    if (!mv_capture_update(capture, G_MAXINT64, error))
        return NULL;
    if (capture->damage) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s: %s", self->device,
                    capture->damage);
        return NULL;
    }
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, paths);
    MvQuery asked = *query;
    asked.resolver = resolver;
    return mv_query_run(&asked, capture, NULL, error);
}

static void add(MvProgram *program, MvFigure figure, double value)
{
    program->figures[figure] =
        isnan(program->figures[figure]) ? value : program->figures[figure] + value;
}

/* A rate is unknown where its measure is, unless stacks show one. */
static void add_measure(MvProgram *program, MvFigure figure, guint64 plus_one, MvFigure rate_figure,
                        const MvGrowth *growth, guint64 per_hour)
{
    if (plus_one)
        add(program, figure, (double)(plus_one - 1));
    if (growth->is_known && (plus_one || per_hour))
        add(program, rate_figure, (double)per_hour / SECONDS_PER_HOUR);
}

static void add_measures(MvProgram *program, const MvGrowth *growth, const MvMemorySample *sample)
{
    add_measure(program, MV_FIGURE_CHARGED, sample->charged_bytes, MV_FIGURE_CHARGED_GROWTH, growth,
                growth->charged_per_hour);
    add_measure(program, MV_FIGURE_DESCRIPTORS, sample->descriptors, MV_FIGURE_DESCRIPTORS_GROWTH,
                growth, growth->descriptors_per_hour);
    add_measure(program, MV_FIGURE_THREADS, sample->threads, MV_FIGURE_THREADS_GROWTH, growth,
                growth->threads_per_hour);
}

static void add_running(MvProgram *program, const MvProcessResult *process, const GArray *samples)
{
    const guint64 *metrics = process->figures.metrics;
    add(program, MV_FIGURE_HEAP, (double)metrics[MV_METRIC_LIVE]);
    add(program, MV_FIGURE_BLOCKS, (double)process->figures.live_blocks);
    add(program, MV_FIGURE_MAPPED, (double)metrics[MV_METRIC_MAPPED]);
    program->figures[MV_FIGURE_PEAK] =
        fmax(program->figures[MV_FIGURE_PEAK], (double)metrics[MV_METRIC_PEAK]);
    /* A lower bound of nothing says nothing. */
    if (process->leaks.scan && (!process->leaks.scan->is_lower_bound || metrics[MV_METRIC_LEAKED]))
        add(program, MV_FIGURE_LEAKED, (double)metrics[MV_METRIC_LEAKED]);
    if (process->growth.is_known)
        add(program, MV_FIGURE_GROWTH, (double)metrics[MV_METRIC_GROWTH] / SECONDS_PER_HOUR);
    guint64 rss_bytes = 0;
    for (guint i = samples->len; i-- && !rss_bytes;)
        rss_bytes = g_array_index(samples, MvMemorySample, i).rss_bytes;
    if (rss_bytes)
        add(program, MV_FIGURE_RSS, (double)rss_bytes);
    if (samples->len)
        add_measures(program, &process->growth,
                     &g_array_index(samples, MvMemorySample, samples->len - 1));
}

/* Counters include the processes that have ended, or they would fall. */
static void add_process(MvProgram *program, const MvProcessResult *process,
                        const MvCapture *capture)
{
    gboolean is_running = process->info.end == MT_END_RUNNING;
    add(program, MV_FIGURE_RUNNING, is_running);
    add(program, MV_FIGURE_ALLOCATIONS, (double)process->figures.metrics[MV_METRIC_ALLOCATIONS]);
    add(program, MV_FIGURE_ALLOCATED, (double)process->figures.metrics[MV_METRIC_ALLOCATED]);
    add(program, MV_FIGURE_FREES, (double)process->figures.frees);
    add(program, MV_FIGURE_LOST, (double)process->info.lost_events);
    if (is_running)
        add_running(program, process,
                    mv_capture_get_process(capture, process->info.serial)->samples);
}

static int compare_programs(gconstpointer a, gconstpointer b)
{
    double left = fmax((*(const MvProgram *const *)a)->figures[MV_FIGURE_HEAP], -1);
    double right = fmax((*(const MvProgram *const *)b)->figures[MV_FIGURE_HEAP], -1);
    return (left < right) - (left > right);
}

static void list_programs(MvReading *self, const MvResult *result)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (process->info.lacks_shim)
            continue;
        g_autofree char *name = mv_make_printable(process->info.name);
        MvProgram *program = g_hash_table_lookup(by_name, name);
        if (!program) {
            program = g_new(MvProgram, 1);
            program->name = g_steal_pointer(&name);
            for (MvFigure figure = 0; figure < MV_FIGURES; figure++)
                program->figures[figure] = NAN;
            g_hash_table_insert(by_name, program->name, program);
            g_ptr_array_add(self->programs, program);
        }
        add_process(program, process, result->capture);
    }
    g_ptr_array_sort(self->programs, compare_programs);
    guint kept = MIN(self->programs->len, MAX_PROGRAMS);
    self->figures[MV_FIGURE_OMITTED] = self->programs->len - kept;
    g_ptr_array_set_size(self->programs, (int)kept);
}

/* Changes with the set of modules that are in stacks. */
static guint64 sign_modules(const MvCapture *capture)
{
    g_autofree guint8 *is_used = g_new0(guint8, capture->modules->len);
    guint64 signature = capture->collector;
    for (guint32 id = 1; id < capture->nodes->count; id++) {
        guint32 module = mv_nodes_get(capture->nodes, id)->module;
        signature += !is_used[module];
        is_used[module] = TRUE;
    }
    return signature;
}

MvReading *mv_reading_new(int fd, const char *device, const MvQuery *query,
                          const MvSymbolPaths *paths, GError **error)
{
    g_autoptr(MvReading) self = g_atomic_rc_box_new0(MvReading);
    self->device = g_strdup(device);
    self->fd = fd;
    self->programs = g_ptr_array_new_with_free_func(free_program);
    g_autoptr(MvResult) result = mv_reading_query(self, query, paths, error);
    if (!result)
        return NULL;
    self->figures[MV_FIGURE_POLL_TIME] = (double)g_get_real_time() / G_USEC_PER_SEC;
    self->figures[MV_FIGURE_RAM] =
        result->device.ram_bytes ? (double)result->device.ram_bytes : NAN;
    self->figures[MV_FIGURE_AVAILABLE] =
        result->available_bytes ? (double)result->available_bytes : NAN;
    self->modules_signature = sign_modules(result->capture);
    list_programs(self, result);
    return g_steal_pointer(&self);
}
