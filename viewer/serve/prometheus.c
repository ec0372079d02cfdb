#include "viewer/serve/prometheus.h"

#include "viewer/base/text.h"

#include <math.h>

/* Scripts read these, so they are not translated. */
static const struct {
    const char *name;
    const char *help;
} families[MV_FIGURES] = {
    [MV_FIGURE_POLL_SECONDS] = { "poll_duration_seconds", "How long the latest poll took." },
    [MV_FIGURE_POLL_TIME] = { "poll_timestamp_seconds", "When the latest poll ended." },
    [MV_FIGURE_RAM] = { "device_memory_bytes", "The device's RAM." },
    [MV_FIGURE_AVAILABLE] = { "device_available_bytes", "Memory that is available on the device." },
    [MV_FIGURE_OMITTED] = { "omitted_programs",
                            "Names of processes beyond the limit for a device." },
    [MV_FIGURE_RUNNING] = { "processes", "Traced processes that run." },
    [MV_FIGURE_HEAP] = { "heap_bytes", "Bytes that are allocated and not freed." },
    [MV_FIGURE_BLOCKS] = { "heap_blocks", "Blocks that are allocated and not freed." },
    [MV_FIGURE_PEAK] = { "heap_peak_bytes", "The highest heap of a process that runs." },
    [MV_FIGURE_MAPPED] = { "mapped_bytes", "Bytes that the program has mapped itself." },
    [MV_FIGURE_RSS] = { "resident_bytes", "The resident set size." },
    [MV_FIGURE_CHARGED] = { "charged_bytes", "Anonymous and shared pages, resident or swapped." },
    [MV_FIGURE_DESCRIPTORS] = { "descriptors", "Open file descriptors." },
    [MV_FIGURE_THREADS] = { "threads", "Threads that run." },
    [MV_FIGURE_LEAKED] = { "leaked_bytes", "Bytes that the latest scan found unreachable." },
    [MV_FIGURE_GROWTH] = { "growth_bytes_per_second", "The sustained rise in live bytes." },
    [MV_FIGURE_CHARGED_GROWTH] = { "charged_growth_bytes_per_second",
                                   "The sustained rise in charged bytes." },
    [MV_FIGURE_DESCRIPTORS_GROWTH] = { "descriptors_growth_per_second",
                                       "The sustained rise in descriptors." },
    [MV_FIGURE_THREADS_GROWTH] = { "threads_growth_per_second",
                                   "The sustained rise in threads, running or not joined." },
    [MV_FIGURE_ALLOCATIONS] = { "allocations_total", "Calls that allocated a block." },
    [MV_FIGURE_ALLOCATED] = { "allocated_bytes_total", "Bytes that were allocated." },
    [MV_FIGURE_FREES] = { "frees_total", "Calls that freed a block." },
    [MV_FIGURE_LOST] = { "lost_events_total", "Events that could not be recorded." },
};

static void write_label(const char *start, const char *value, FILE *out)
{
    g_autofree char *printable = mv_make_printable(value);
    fprintf(out, "%s=\"", start);
    for (const char *next = printable; *next; next++) {
        if (*next == '"' || *next == '\\')
            putc('\\', out);
        putc(*next, out);
    }
    putc('"', out);
}

static void write_sample(const char *name, const char *device, const char *process, double value,
                         FILE *out)
{
    if (isnan(value))
        return;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(out, "memtrace_%s", name);
    write_label("{device", device, out);
    if (process)
        write_label(",process", process, out);
    fprintf(out, "} %s\n", g_ascii_formatd(text, sizeof text, "%.16g", value));
}

static void write_heading(const char *name, const char *help, FILE *out)
{
    fprintf(out, "# HELP memtrace_%s %s\n# TYPE memtrace_%s %s\n", name, help, name,
            g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void write_figure(const MvReading *reading, MvFigure figure, FILE *out)
{
    const char *name = families[figure].name;
    if (figure < MV_DEVICE_FIGURES) {
        write_sample(name, reading->device, NULL, reading->figures[figure], out);
        return;
    }
    for (guint i = 0; i < reading->programs->len; i++) {
        const MvProgram *program = reading->programs->pdata[i];
        write_sample(name, reading->device, program->name, program->figures[figure], out);
    }
}

void mv_write_prometheus(const GPtrArray *pollers, FILE *out)
{
    g_autoptr(GPtrArray) readings =
        g_ptr_array_new_with_free_func((GDestroyNotify)mv_reading_unref);
    write_heading("up", "Whether the latest poll of the device succeeded.", out);
    for (guint i = 0; i < pollers->len; i++) {
        MvReading *reading = mv_poller_get_reading(pollers->pdata[i]);
        write_sample("up", mv_poller_name(pollers->pdata[i]), NULL, reading != NULL, out);
        if (reading)
            g_ptr_array_add(readings, reading);
    }
    for (MvFigure figure = 0; figure < MV_FIGURES; figure++) {
        write_heading(families[figure].name, families[figure].help, out);
        for (guint i = 0; i < readings->len; i++)
            write_figure(readings->pdata[i], figure, out);
    }
}
