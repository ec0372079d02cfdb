#include "viewer/link/address.h"

#include "common/format.h"
#include "viewer/link/ssh.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gi18n.h>
#include <unistd.h>

static gboolean parse_host(MvAddress *self, const char *text)
{
    g_autoptr(GSocketConnectable) parsed =
        strpbrk(text, "/@ \t\r\n") ? NULL : g_network_address_parse(text, MT_DEFAULT_PORT, NULL);
    if (!parsed)
        return FALSE;
    self->host = g_strdup(g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)));
    self->port = g_network_address_get_port(G_NETWORK_ADDRESS(parsed));
    self->name =
        g_strdup_printf(strchr(self->host, ':') ? "[%s]:%u" : "%s:%u", self->host, self->port);
    return *self->host && self->port;
}

static gboolean parse(MvAddress *self, const char *text)
{
    if (g_str_has_prefix(text, MV_SSH_PREFIX)) {
        self->is_stdio = TRUE;
        self->command = mv_ssh_arguments(text + strlen(MV_SSH_PREFIX), mv_ssh_collector_command);
    } else if (g_str_has_prefix(text, MV_COMMAND_PREFIX)) {
        const char *line = text + strlen(MV_COMMAND_PREFIX);
        const char *words[] = { "/bin/sh", "-c", line, NULL };
        self->is_stdio = strstr(line, " --stdio") != NULL;
        self->command = line[strspn(line, " \t\n")] ? g_strdupv((GStrv)words) : NULL;
    } else {
        return parse_host(self, text);
    }
    self->name = g_strdup(text);
    return self->command != NULL;
}

MvAddress *mv_address_parse(const char *text, GError **error)
{
    g_autoptr(MvAddress) self = g_new0(MvAddress, 1);
    if (g_utf8_validate(text, -1, NULL) && parse(self, text))
        return g_steal_pointer(&self);
    g_autofree char *shown = g_utf8_make_valid(text, -1);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                _("“%s” is not an address; use HOST, HOST:PORT, [IPV6]:PORT or ssh://USER@HOST"),
                shown);
    return NULL;
}

void mv_address_free(MvAddress *self)
{
    g_free(self->host);
    g_strfreev(self->command);
    g_free(self->name);
    g_free(self);
}

static GSocketClient *client_new(guint timeout_seconds)
{
    GSocketClient *client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, timeout_seconds);
    return client;
}

GSocketConnection *mv_address_connect(const MvAddress *self, guint timeout_seconds,
                                      GCancellable *cancellable, GError **error)
{
    g_autoptr(GSocketClient) client = client_new(timeout_seconds);
    g_autoptr(GSocketConnectable) target = g_network_address_new(self->host, self->port);
    g_autoptr(GError) failure = NULL;
    GSocketConnection *connection = g_socket_client_connect(client, target, cancellable, &failure);
    if (!connection) {
        /* GIO puts the host, but not the port, before the cause. */
        const char *cause = g_strrstr(failure->message, ": ");
        g_set_error(error, failure->domain, failure->code, _("Could not connect to %s: %s"),
                    self->name, cause ? cause + 2 : failure->message);
    }
    return connection;
}

static gboolean is_loopback(const char *host)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address ? g_inet_address_get_is_loopback(address)
                   : g_ascii_strcasecmp(host, "localhost") == 0;
}

GSocketConnection *mv_address_connect_locally(const MvAddress *self)
{
    if (!self->host || !is_loopback(self->host))
        return NULL;
    g_autofree char *name = g_strdup_printf("memtrace/%u/port/%u", geteuid(), self->port);
    g_autoptr(GSocketAddress) target =
        g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
    g_autoptr(GSocketClient) client = client_new(1);
    g_autoptr(GSocketConnection) connection =
        g_socket_client_connect(client, G_SOCKET_CONNECTABLE(target), NULL, NULL);
    if (!connection)
        return NULL;
    /* Anyone can bind an abstract name. */
    g_autoptr(GCredentials) peer =
        g_socket_get_credentials(g_socket_connection_get_socket(connection), NULL);
    if (!peer || g_credentials_get_unix_user(peer, NULL) != geteuid())
        return NULL;
    return g_steal_pointer(&connection);
}
