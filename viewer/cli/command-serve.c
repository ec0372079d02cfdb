/* Follows a fleet, for Prometheus and for stores of profiles. */
#include "viewer/cli/command-serve.h"

#include "viewer/base/text-file.h"
#include "viewer/cli/commands.h"
#include "viewer/serve/server.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <malloc.h>
#include <sys/resource.h>

enum { MAX_DEVICES = 1000, LEAST_INTERVAL_MS = 100, MALLOC_ARENAS = 2 };

static struct {
    const char *listen;
    const char *list_path;
    guint64 interval_ms;
} asked = { .interval_ms = 30000 };

static gboolean take_option(const char *option, const char *text, G_GNUC_UNUSED gpointer data,
                            GError **error)
{
    if (g_str_equal(option, "--interval")) {
        return mv_parse_time(option, text, &asked.interval_ms, error) &&
               (asked.interval_ms >= LEAST_INTERVAL_MS ||
                mv_usage_error(error, _("--interval must be at least 0.1 seconds")));
    }
    *(g_str_equal(option, "--listen") ? &asked.listen : &asked.list_path) = g_intern_string(text);
    return TRUE;
}

static const GOptionEntry entries[] = {
    { "listen", 0, MV_OPTION_PARSED, take_option, N_("Where to serve (default: 127.0.0.1:7735)"),
      N_("ADDR:PORT") },
    { "devices", 0, MV_OPTION_PARSED, take_option,
      N_("A file with a device, and perhaps its key, on each line"), N_("FILE") },
    { "interval", 0, MV_OPTION_PARSED, take_option,
      N_("The time between two polls of a device (default: 30)"), N_("SECONDS") },
    { 0 },
};

typedef struct {
    MvPollSettings settings;
    GPtrArray *pollers;
    const char *key; /* For devices with none of their own. */
} Fleet;

static gboolean add_device(Fleet *self, const char *address, const char *key, GError **error)
{
    for (guint i = 0; i < self->pollers->len; i++) {
        if (g_str_equal(address, mv_poller_name(self->pollers->pdata[i])))
            return mv_usage_error(error, _("The device “%s” is named twice"), address);
    }
    if (self->pollers->len == MAX_DEVICES)
        return mv_usage_error(error, _("One server follows at most 1,000 devices"));
    MvPoller *poller = mv_poller_new(address, key ? key : self->key, &self->settings, error);
    if (poller)
        g_ptr_array_add(self->pollers, poller);
    return poller != NULL;
}

static gboolean add_line(Fleet *self, char *line, GError **error)
{
    const char *spaces = " \t\r";
    char *rest;
    const char *address = strtok_r(line, spaces, &rest), *key = strtok_r(NULL, spaces, &rest);
    if (!address || *address == '#')
        return TRUE;
    if (g_str_has_prefix(address, MV_COMMAND_PREFIX))
        return mv_usage_error(error, _("Give a command with --connect-command"));
    if (key && *key == '#')
        return add_device(self, address, NULL, error);
    const char *extra = strtok_r(NULL, spaces, &rest);
    return !extra || *extra == '#'
               ? add_device(self, address, key, error)
               : mv_usage_error(error, _("A line has a device and at most a key"));
}

static gboolean add_list(Fleet *self, const char *path, GError **error)
{
    g_autofree char *text = mv_text_file_read(path, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        if (!add_line(self, lines[i], error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean add_devices(Fleet *self, const GPtrArray *addresses, char **operands,
                            GError **error)
{
    for (guint i = 0; i < addresses->len; i++) {
        if (!add_device(self, addresses->pdata[i], NULL, error))
            return FALSE;
    }
    for (; *operands; operands++) {
        if (g_str_has_prefix(*operands, MV_COMMAND_PREFIX))
            return mv_usage_error(error, _("Give a command with --connect-command"));
        if (!add_device(self, *operands, NULL, error))
            return FALSE;
    }
    return (!asked.list_path || add_list(self, asked.list_path, error)) &&
           (self->pollers->len ||
            mv_usage_error(error, _("Name at least one device, or a file of them with --devices")));
}

static gboolean supervise(gpointer data)
{
    const GPtrArray *pollers = data;
    for (guint i = 0; i < pollers->len; i++)
        mv_poller_supervise(pollers->pdata[i]);
    return G_SOURCE_CONTINUE;
}

static gboolean quit(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

/* A device takes a few descriptors and a thread, which by default would get a heap of its own. */
static void prepare_for_many(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
#endif
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    Fleet self = { { asked.interval_ms, options->query, mv_options_symbol_paths(options),
                     !options->input.forbids_fetching, mv_print_message },
                   .key = mv_options_key(options) };
    g_autoptr(GPtrArray) pollers = self.pollers =
        g_ptr_array_new_with_free_func((GDestroyNotify)mv_poller_free);
    if (mv_query_has_range(&options->query) || options->query.pid)
        return mv_usage_error(
            error,
            _("“serve” tells of every process as it is now, so it takes no --pid, --from or --to"));
    prepare_for_many();
    g_autoptr(MvServer) server = add_devices(&self, options->input.addresses, operands, error)
                                     ? mv_server_new(asked.listen, pollers, &self.settings, error)
                                     : NULL;
    if (!server)
        return MV_EXIT_BAD_INPUT;

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGINT, quit, loop);
    g_unix_signal_add(SIGTERM, quit, loop);
    g_timeout_add_seconds(1, supervise, pollers);
    g_autofree char *greeting = g_strdup_printf(_("Serving %s/metrics"), mv_server_url(server));
    mv_print_message(greeting);
    for (guint i = 0; i < pollers->len; i++)
        mv_poller_start(pollers->pdata[i], (double)i / pollers->len);
    g_main_loop_run(loop);
    for (guint i = 0; i < pollers->len; i++)
        mv_poller_stop(pollers->pdata[i]);
    return 0;
}

const MvCommand mv_serve_command = {
    "serve",
    N_("HOST…"),
    N_("Offer many devices’ memory to Prometheus and pprof, over HTTP"),
    MV_OPTIONS_CONNECT,
    .run = run,
    .entries = entries,
};
