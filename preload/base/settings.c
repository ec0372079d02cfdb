#include "preload/base/settings.h"
#include "preload/base/auxiliary.h"

#include "common/text.h"
#include "preload/base/system.h"

MtSettings mt_settings;
MtDestination mt_destination;

void mt_text_add_absolute(MtWriter *text, const char *path)
{
    if (*path != '/') {
        char *folder = (char *)&text->data[text->size];
        if (mt_syscall(SYS_getcwd, folder, mt_writer_room(text)) > 0) {
            text->size += strlen(folder);
            mt_text_add(text, folder[1] ? "/" : "");
        }
        while (strncmp(path, "./", 2) == 0)
            path += 2;
    }
    mt_text_add(text, path);
}

static void read_destination(void)
{
    const char *output = mt_environment_get("MEMTRACE_OUTPUT");
    const char *listen = mt_environment_get("MEMTRACE_LISTEN");
    if (output) {
        MtWriter path = mt_writer(mt_destination.output, sizeof mt_destination.output);
        mt_text_add_absolute(&path, output);
    }
    /* Falling back to every address would expose what the user meant to keep local. */
    if (!mt_listen_parse(listen, output, &mt_destination.listen)) {
        mt_destination.listen.off = true;
        mt_settings_complain(&mt_settings, mt_environment, "MEMTRACE_LISTEN",
                             "expected [IP-ADDRESS][:PORT] or off; not listening");
    }

    uint64_t settings = mt_session_settings(output, listen);
    const char *session = mt_environment_get("MEMTRACE_SESSION");
    mt_destination.has_session = session && mt_session_parse(session, &mt_destination.session) &&
                                 mt_destination.session.settings == settings;
    if (!mt_destination.has_session)
        mt_destination.session = (MtSession){ .settings = settings };
}

void mt_settings_read(void)
{
    mt_environment_capture();
    read_destination();
    mt_settings_parse(&mt_settings, mt_environment);
}

/* `names` are separated by commas or spaces, and one that ends in * is a prefix. */
static bool is_among(const char *names, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    for (size_t length; *names; names += length + (names[length] != '\0')) {
        length = strcspn(names, ", ");
        const char *candidate = *names == '/' ? path : name;
        bool is_prefix = length && names[length - 1] == '*';
        if (length && strncmp(names, candidate, length - is_prefix) == 0 &&
            (is_prefix || !candidate[length]))
            return true;
    }
    return false;
}

bool mt_settings_select(const char *name, const char *executable)
{
    const char *names = mt_environment_get("MEMTRACE_ONLY");
    /* The path that it was started by may be a link. */
    const char *started_as = (const char *)mt_auxiliary_value(AT_EXECFN);
    if (names && !is_among(names, name) && !is_among(names, executable) &&
        !(started_as && is_among(names, started_as)))
        return false;
    uint64_t only_pid = mt_destination.session.only_pid;
    return mt_settings.follows_children || !only_pid ||
           only_pid == (uint64_t)mt_syscall(SYS_getpid);
}
