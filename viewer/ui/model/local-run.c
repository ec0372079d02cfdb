#include "viewer/ui/model/local-run.h"

#include "viewer/link/keys.h"
#include "viewer/link/launch.h"

enum { RETRY_US = 50 * 1000, MAX_TRIES = 200 };

/* Returns NULL if there is no loopback. */
static char *find_free_address(void)
{
    g_autoptr(GSocket) socket =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = socket && g_socket_bind(socket, any_port, FALSE, NULL)
                                          ? g_socket_get_local_address(socket, NULL)
                                          : NULL;
    return bound ? g_strdup_printf("127.0.0.1:%u",
                                   g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)))
                 : NULL;
}

static gboolean wait_for_collector(const MvAddress *address)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        g_autoptr(GSocketConnection) probe = mv_address_connect_locally(address);
        if (probe)
            return TRUE;
        g_usleep(RETRY_US);
    }
    return FALSE;
}

static void ignore_problem(G_GNUC_UNUSED const char *problem, G_GNUC_UNUSED gpointer data)
{
}

/* The link carries only requests. The figures come from the file, which has every event. */
static gpointer serve_requests(gpointer data)
{
    g_autoptr(MvRemote) remote = data;
    MvLink *link = mv_remote_get_link(remote);
    const MvAddress *address = mv_link_address(link);
    g_autoptr(GError) error = NULL;
    if (wait_for_collector(address) && mv_link_connect(link, NULL, &error)) {
        mv_devices_forget(address->name);
        mv_link_record(link, -1, address->name, ignore_problem, NULL, &error);
    }
    return NULL;
}

GSubprocess *mv_local_run(char *const *command, const char *output, MvRemote **remote,
                          GError **error)
{
    g_auto(GStrv) arguments = mv_launch_arguments(output, command, error);
    if (!arguments)
        return NULL;
    g_autofree char *address = g_getenv("MEMTRACE_LISTEN") ? NULL : find_free_address();
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDIN_INHERIT | G_SUBPROCESS_FLAGS_INHERIT_FDS);
    if (address)
        g_subprocess_launcher_setenv(launcher, "MEMTRACE_LISTEN", address, TRUE);
    GSubprocess *collector =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)arguments, error);
    MvLink *link = collector && address ? mv_link_new(address, NULL) : NULL;
    *remote = link ? mv_remote_new(link) : NULL;
    if (link)
        g_thread_unref(g_thread_new("requests", serve_requests, g_object_ref(*remote)));
    return collector;
}
