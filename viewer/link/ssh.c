#include "viewer/link/ssh.h"

#include <gio/gio.h>

#define LETTERS_AND_DIGITS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

/* The login shell may be of any kind. A deployed collector comes before an installed one, and
 * since anyone can leave a program in /tmp, it must be the user's own. */
const char mv_ssh_collector_command[] =
    "sh -c 'PATH=$PATH:/usr/local/bin; for d in " MV_SSH_FOLDERS "; do "
    "[ -h \"$d/memtraced\" ] || { [ -O \"$d/memtraced\" ] && PATH=$d && break; }; done; "
    "exec memtraced --stdio'";

/* ssh would take a leading dash for an option, and may paste a name into a ProxyCommand. */
static gboolean is_plain(const char *name, const char *allowed)
{
    return *name && *name != '-' && !name[strspn(name, allowed)];
}

static void add_option(GPtrArray *arguments, const char *option, char *value)
{
    g_ptr_array_add(arguments, g_strdup(option));
    g_ptr_array_add(arguments, value);
}

GStrv mv_ssh_arguments(const char *destination, const char *remote_command)
{
    g_autofree char *text = g_strdup(destination);
    if (g_str_has_suffix(text, "/"))
        text[strlen(text) - 1] = '\0';
    char *at = strrchr(text, '@');
    if (at)
        *at = '\0';
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(at ? at + 1 : text, 0, NULL);
    const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";
    if (!is_plain(host, LETTERS_AND_DIGITS "._-:%") ||
        (at && !is_plain(text, LETTERS_AND_DIGITS "._-@+")))
        return NULL;

    guint port = g_network_address_get_port(G_NETWORK_ADDRESS(parsed));
    GPtrArray *arguments = g_ptr_array_new();
    add_option(arguments, "ssh", g_strdup("-T"));
    if (at)
        add_option(arguments, "-l", g_strdup(text));
    if (port)
        add_option(arguments, "-p", g_strdup_printf("%u", port));
    add_option(arguments, host, g_strdup(remote_command));
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(arguments, FALSE);
}
