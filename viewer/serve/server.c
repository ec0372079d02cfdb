#include "viewer/serve/server.h"

#include "viewer/export/pprof.h"
#include "viewer/serve/prometheus.h"

#include <glib/gi18n.h>
#include <microhttpd.h>

enum { DEFAULT_PORT = 7735, MAX_CONNECTIONS = 256, IDLE_SECONDS = 30 };

#define PLAIN_TEXT "text/plain; version=0.0.4; charset=utf-8"

struct MvServer {
    const GPtrArray *pollers;
    const MvPollSettings *settings;
    GSocket *socket;
    char *url;
    gboolean is_on_loopback;
    struct MHD_Daemon *daemon;
    GMutex profile_lock; /* One at a time, since symbols take memory. */
};

static guint write_profile(MvServer *self, struct MHD_Connection *connection, MvMetric shown,
                           FILE *out)
{
    /* Go answers this with the change over that time, for which totals must not be mistaken. */
    if (MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds")) {
        fputs("Only totals are served; leave out \"seconds\".\n", out);
        return MHD_HTTP_BAD_REQUEST;
    }
    const char *device = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "device");
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->profile_lock);
    MvQuery query = self->settings->query;
    query.stack_metrics = MV_PPROF_STACK_METRICS;
    g_autoptr(MvPprof) profile = mv_pprof_new(shown);
    gboolean is_known = FALSE, has_answer = FALSE;
    for (guint i = 0; i < self->pollers->len; i++) {
        MvPoller *poller = self->pollers->pdata[i];
        if (device && !g_str_equal(device, mv_poller_name(poller)))
            continue;
        is_known = TRUE;
        g_autoptr(MvReading) reading = mv_poller_get_reading(poller);
        g_autoptr(MvResult) result =
            reading ? mv_reading_query(reading, &query, &self->settings->paths, NULL) : NULL;
        if (result)
            mv_pprof_add(profile, result, reading->device);
        has_answer |= result != NULL;
    }
    if (has_answer && mv_pprof_finish(profile, out, NULL))
        return MHD_HTTP_OK;
    fputs(is_known ? "The device does not answer.\n" : "No such device; /metrics lists them.\n",
          out);
    return is_known ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_NOT_FOUND;
}

/* A web page can point a name of its own at 127.0.0.1, and would then be free to read. */
static gboolean is_addressed_safely(const MvServer *self, const char *host)
{
    if (!self->is_on_loopback || !host || *host == '[')
        return TRUE;
    g_autofree char *name = g_strndup(host, strcspn(host, ":"));
    return g_ascii_strcasecmp(name, "localhost") == 0 || g_hostname_is_ip_address(name);
}

static guint route(MvServer *self, struct MHD_Connection *connection, const char *method,
                   const char *path, FILE *out, const char **type)
{
    if (!is_addressed_safely(
            self, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST))) {
        fputs("Ask for localhost or an IP address.\n", out);
        return MHD_HTTP_FORBIDDEN;
    }
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD)) {
        fputs("Only GET and HEAD are served.\n", out);
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (g_str_equal(path, "/metrics")) {
        mv_write_prometheus(self->pollers, out);
        return MHD_HTTP_OK;
    }
    gboolean is_heap = g_str_equal(path, "/debug/pprof/heap");
    if (is_heap || g_str_equal(path, "/debug/pprof/allocs")) {
        guint status =
            write_profile(self, connection, is_heap ? MV_METRIC_LIVE : MV_METRIC_ALLOCATED, out);
        *type = status == MHD_HTTP_OK ? "application/octet-stream" : *type;
        return status;
    }
    fputs("memview serves /metrics, /debug/pprof/heap and /debug/pprof/heap?device=HOST\n", out);
    return g_str_equal(path, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, G_GNUC_UNUSED const char *version,
                              G_GNUC_UNUSED const char *upload, G_GNUC_UNUSED size_t *upload_bytes,
                              G_GNUC_UNUSED void **state)
{
    char *body = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&body, &size);
    if (!out)
        return MHD_NO;
    const char *type = PLAIN_TEXT;
    guint status = route(data, connection, method, path, out, &type);
    struct MHD_Response *response =
        fclose(out) == 0 ? MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE)
                         : NULL;
    if (!response) {
        free(body);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static GSocketAddress *parse_address(const char *text)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?|\\[(.+)\\]|([^:]*[^:0-9][^:]*)|())(?::?(?<![^]:])([0-9]{1,5}))?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return g_inet_socket_address_new_from_string(text, DEFAULT_PORT);
    g_autofree char *host = g_match_info_fetch(match, 1);
    g_autofree char *digits = g_match_info_fetch(match, 2);
    guint64 port = digits && *digits ? g_ascii_strtoull(digits, NULL, 10) : DEFAULT_PORT;
    gboolean is_local = !host || !*host || g_str_equal(host, "localhost");
    return port > G_MAXUINT16
               ? NULL
               : g_inet_socket_address_new_from_string(is_local ? "127.0.0.1" : host, port);
}

static gboolean listen_at(MvServer *self, const char *text, GError **error)
{
    g_autoptr(GSocketAddress) address = parse_address(text);
    if (!address) {
        g_set_error(
            error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
            _("--listen needs an IP address, a port or both, such as 0.0.0.0:7735, not “%s”"),
            text);
        return FALSE;
    }
    self->socket =
        g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM, 0, error);
    if (!self->socket)
        return FALSE;
    g_socket_set_listen_backlog(self->socket, MAX_CONNECTIONS);
    if (!g_socket_bind(self->socket, address, TRUE, error) || !g_socket_listen(self->socket, error))
        return FALSE;
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(self->socket, error);
    if (!bound)
        return FALSE;
    g_autofree char *name = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    self->url = g_strconcat("http://", name, NULL);
    self->is_on_loopback = g_inet_address_get_is_loopback(
        g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(bound)));
    return TRUE;
}

MvServer *mv_server_new(const char *address, const GPtrArray *pollers,
                        const MvPollSettings *settings, GError **error)
{
    g_autoptr(MvServer) self = g_new0(MvServer, 1);
    self->pollers = pollers;
    self->settings = settings;
    g_mutex_init(&self->profile_lock);
    if (!listen_at(self, address ? address : "", error))
        return NULL;
    self->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        answer, self, MHD_OPTION_LISTEN_SOCKET, g_socket_get_fd(self->socket),
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
        MHD_OPTION_END);
    if (!self->daemon) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, _("Could not start the HTTP server"));
        return NULL;
    }
    return g_steal_pointer(&self);
}

void mv_server_free(MvServer *self)
{
    if (self->daemon) {
        MHD_quiesce_daemon(self->daemon); /* Leaves the socket to us. */
        MHD_stop_daemon(self->daemon);
    }
    g_clear_object(&self->socket);
    g_mutex_clear(&self->profile_lock);
    g_free(self->url);
    g_free(self);
}

const char *mv_server_url(const MvServer *self)
{
    return self->url;
}
