/* Usage: bench-window FILE [live]
 *
 * Opens a capture in the real window, chooses random ranges on each page, and measures frames, the
 * time until a range is on screen, and the longest turn of the main loop. With "live" the capture
 * arrives piece by piece meanwhile. Times are CPU times, so that other work on the machine does not
 * count: the main thread's for frames and turns, and all threads' for a range. */
#include "viewer/base/files.h"
#include "viewer/ui/window-private.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>

enum { RANGES = 12, LIVE_PIECES = 200, PIECE_MS = 100, PAGE_PIECES = LIVE_PIECES / MV_PAGES };

static GArray *frames_ms;
static gboolean has_drawn;
static double frame_start_ms, turn_start_ms, longest_turn_ms;

static double read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int measuring_poll(GPollFD *fds, guint count, int timeout)
{
    if (turn_start_ms > 0)
        longest_turn_ms = MAX(longest_turn_ms, read_ms(CLOCK_THREAD_CPUTIME_ID) - turn_start_ms);
    int ready = g_poll(fds, count, timeout);
    turn_start_ms = read_ms(CLOCK_THREAD_CPUTIME_ID);
    return ready;
}

static void on_frame_start(void)
{
    frame_start_ms = read_ms(CLOCK_THREAD_CPUTIME_ID);
}

static gboolean on_draw(void)
{
    has_drawn = TRUE;
    return GDK_EVENT_PROPAGATE;
}

static void on_frame_end(void)
{
    double spent_ms = read_ms(CLOCK_THREAD_CPUTIME_ID) - frame_start_ms;
    if (has_drawn)
        g_array_append_val(frames_ms, spent_ms);
    has_drawn = FALSE;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *title, GArray *times)
{
    g_array_sort(times, compare_times);
    if (times->len) {
        printf("  %s median %5.1f, slowest %5.1f;", title,
               g_array_index(times, double, times->len / 2),
               g_array_index(times, double, times->len - 1));
    }
    g_array_set_size(times, 0);
}

static void end_line(void)
{
    print_spread("any frame", frames_ms);
    printf("  longest turn %5.1f ms\n", longest_turn_ms);
    longest_turn_ms = 0;
}

static void wait_until_shown(MvWindow *window)
{
    MvWorker *worker = mv_session_get_worker(window->session);
    while (mv_worker_is_behind(worker))
        g_main_context_iteration(NULL, TRUE);
    if (mv_worker_get_error(worker))
        g_error("%s", mv_worker_get_error(worker));
    gtk_widget_queue_draw(GTK_WIDGET(window));
    for (guint count = frames_ms->len; count == frames_ms->len;)
        g_main_context_iteration(NULL, TRUE);
}

static gboolean ring(gpointer flag)
{
    *(gboolean *)flag = TRUE;
    return G_SOURCE_REMOVE;
}

static void idle_for(guint ms)
{
    gboolean is_over = FALSE;
    g_timeout_add(ms, ring, &is_over);
    while (!is_over)
        g_main_context_iteration(NULL, TRUE);
}

static void show_page(MvWindow *window, MvPage page)
{
    MvRequest request = mv_session_get_request(window->session);
    request.page = page;
    mv_session_ask(window->session, &request);
}

static void measure_page(MvWindow *window, MvPage page)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) ranges_ms = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) whole_frames_ms = g_array_new(FALSE, FALSE, sizeof(double));
    show_page(window, page);
    wait_until_shown(window);
    g_array_sort(frames_ms, compare_times);
    printf("%-12s  first frame %5.1f;", mv_page_name(page),
           g_array_index(frames_ms, double, frames_ms->len - 1));
    g_array_set_size(frames_ms, 0);
    for (int i = 0; i < RANGES; i++) {
        idle_for(PIECE_MS);
        guint64 end = mv_session_get_view(window->session)->whole.to_tick;
        guint64 a = g_rand_int(random) % end, b = g_rand_int(random) % end;
        MvRequest request = mv_session_get_request(window->session);
        mv_request_set_range(&request, MIN(a, b), MAX(a, b) + 1);
        double spent_ms = -read_ms(CLOCK_PROCESS_CPUTIME_ID);
        mv_session_ask(window->session, &request);
        wait_until_shown(window);
        spent_ms += read_ms(CLOCK_PROCESS_CPUTIME_ID);
        g_array_append_val(ranges_ms, spent_ms);
        g_array_append_val(whole_frames_ms, g_array_index(frames_ms, double, frames_ms->len - 1));
    }
    print_spread("range", ranges_ms);
    print_spread("whole frame", whole_frames_ms);
    end_line();
}

static void open_capture(MvWindow *window, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MvCapture) capture = mv_capture_open_header(path, &error);
    if (!capture)
        g_error("%s", error->message);
    mv_window_show_capture(window, capture, "");
}

static void measure_file(MvWindow *window, const char *path)
{
    open_capture(window, path);
    wait_until_shown(window);
    printf("%-12s", "loading");
    end_line();
    for (MvPage page = 0; page < MV_PAGES; page++)
        measure_page(window, page);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak RSS %ld MiB\n", usage.ru_maxrss / 1024);
}

/* The window follows a file for as long as its writer holds the lock. */
static void measure_live(MvWindow *window, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autofree char *copy = NULL;
    int fd = mv_create_scratch_file(&copy, NULL);
    if (!file || fd < 0 || flock(fd, LOCK_EX) != 0)
        g_error("Could not copy %s", path);
    gsize size = g_mapped_file_get_length(file);
    for (gsize piece = 0; piece < LIVE_PIECES; piece++) {
        gsize start = size * piece / LIVE_PIECES, end = size * (piece + 1) / LIVE_PIECES;
        mv_write_all(fd, g_mapped_file_get_contents(file) + start, end - start);
        turn_start_ms = read_ms(CLOCK_THREAD_CPUTIME_ID);
        if (!piece)
            open_capture(window, copy);
        if (piece % PAGE_PIECES == 0)
            show_page(window, piece / PAGE_PIECES % MV_PAGES);
        idle_for(PIECE_MS);
    }
    unlink(copy);
    close(fd);
    wait_until_shown(window);
    printf("%-12s", "live");
    end_line();
}

int main(int argc, char **argv)
{
    g_setenv("GSETTINGS_BACKEND", "memory", TRUE);
    if (argc < 2 || !gtk_init_check(NULL, NULL) || !mv_settings_load(NULL))
        return 2;
    MvStartup startup = { .query = MV_QUERY_EVERYTHING,
                          .has_metric = TRUE,
                          .metric = MV_METRIC_ALLOCATED };
    startup.query.suppressions = mv_suppressions_new();
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);
    g_application_register(G_APPLICATION(application), NULL, NULL);
    mv_application_set_up_style_and_shortcuts(application);
    MvWindow *window = mv_window_new(application, &startup);
    gtk_widget_show(GTK_WIDGET(window));
    idle_for(1000);

    frames_ms = g_array_new(FALSE, FALSE, sizeof(double));
    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(window));
    g_signal_connect(clock, "before-paint", on_frame_start, NULL);
    g_signal_connect(clock, "after-paint", on_frame_end, NULL);
    g_signal_connect(window, "draw", G_CALLBACK(on_draw), NULL);
    g_main_context_set_poll_func(NULL, measuring_poll);
    (argc > 2 ? measure_live : measure_file)(window, argv[1]);
    return 0;
}
