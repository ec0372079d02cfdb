#include "preload/base/settings.h"
#include "preload/base/auxiliary.h"

#include "common/format.h"
#include "common/ring.h"
#include "common/text.h"
#include "preload/base/system.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { DEFAULT_DEPTH = 1024, DEFAULT_NODES = sizeof(void *) == 4 ? 1 << 20 : 1 << 24 };

MtSettings mt_settings;

static const char *const known_names[] = {
    "COLLECTOR", "CPU",         "DEPTH",        "EVENTS",         "KEY",
    "LISTEN",    "MEMORY",      "NODES",        "OUTPUT",         "SAMPLE",
    "SESSION",   "STATE",       "SYSCALLS",     "UNWIND",         "WAIT",
    "PAUSE",     "PREVIEW",     "SCAN",         "ZERO",           "ONLY",
    "CHILDREN",  "OVERFLOW",    "SNAPSHOT",     "SNAPSHOT_SPACE", "SNAPSHOT_WRITES",
    "SYSTEM",    "OUTPUT_SIZE", "ALLOW_EVENTS",
};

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

/* `subject` is NAME=VALUE, or a name whose value is looked up. */
static void complain(const char *subject, const char *problem)
{
    if (*mt_settings.complaint)
        return;
    char quoted[96];
    MtWriter setting = mt_writer(quoted, sizeof quoted);
    const char *value = mt_environment_get(subject);
    mt_text_join(&setting, subject, value ? "=" : NULL, value, NULL);
    quoted[strcspn(quoted, "\n")] = '\0';
    MtWriter text = mt_writer(mt_settings.complaint, sizeof mt_settings.complaint);
    mt_text_join(&text, quoted, " is ignored: ", problem, NULL);
}

static void check_names(void)
{
    for (char **entry = mt_environment; entry && *entry; entry++) {
        bool known = strncmp(*entry, MT_SETTING_PREFIX, strlen(MT_SETTING_PREFIX)) != 0;
        for (size_t i = 0; i < COUNT(known_names) && !known; i++)
            known = mt_environment_value(*entry + strlen(MT_SETTING_PREFIX), known_names[i]);
        if (!known)
            complain(*entry, "there is no such setting");
    }
}

/* Returns the index of the variable's value among `choices`, each of which ends in a zero byte.
 * The first is the default. */
static unsigned read_choice(const char *name, const char *choices, const char *expected)
{
    const char *value = mt_environment_get(name);
    if (!value)
        return 0;
    for (unsigned i = 0; *choices; i++, choices += strlen(choices) + 1) {
        if (strcmp(value, choices) == 0)
            return i;
    }
    complain(name, expected);
    return 0;
}

static MT_NOINLINE bool read_switch(const char *name, bool usual)
{
    const char choices[] = { usual ? '1' : '0', '\0', usual ? '0' : '1', '\0', '\0' };
    return read_choice(name, choices, "expected 0 or 1") != usual;
}

static uint32_t read_count(const char *name, uint32_t usual, uint32_t least, uint32_t most,
                           const char *expected)
{
    const char *value = mt_environment_get(name);
    uint64_t count = usual;
    if (!value || (mt_text_parse_size(value, &count) && count >= least && count <= most))
        return (uint32_t)count;
    complain(name, expected);
    return usual;
}

/* Returns 0 if it is not set. */
static uint32_t read_duration_ms(const char *name, const char *expected)
{
    const char *value = mt_environment_get(name);
    uint64_t ms = 0;
    if (!value || (mt_text_parse_duration(value, &ms) && ms && ms <= INT32_MAX))
        return (uint32_t)ms;
    complain(name, expected);
    return 0;
}

static void read_scan_times(void)
{
    const char *when = mt_environment_get("MEMTRACE_SCAN");
    mt_settings.scans_at_exit = !when || (strcmp(when, "off") != 0 && strcmp(when, "0") != 0);
    if (when && mt_settings.scans_at_exit && strcmp(when, "exit") != 0)
        mt_settings.scan_period_ms =
            read_duration_ms("MEMTRACE_SCAN", "expected off, exit or a period such as 10m");
    mt_settings.pause_limit_ms =
        read_duration_ms("MEMTRACE_PAUSE", "expected a time such as 500ms");
}

static void read_perf_events(void)
{
    mt_settings.cpu_hz =
        read_count("MEMTRACE_CPU", 0, 0, 100000, "expected 0 to 100000 samples a second");
    const char *events = mt_environment_get("MEMTRACE_EVENTS");
    if (events && strlen(events) >= sizeof mt_settings.events)
        complain("MEMTRACE_EVENTS", "it can have 511 bytes at most");
    else if (events)
        mt_text_copy(mt_settings.events, sizeof mt_settings.events, events);
}

static void read_destination(void)
{
    const char *output = mt_environment_get("MEMTRACE_OUTPUT");
    const char *listen = mt_environment_get("MEMTRACE_LISTEN");
    if (output) {
        MtWriter path = mt_writer(mt_settings.output, sizeof mt_settings.output);
        mt_text_add_absolute(&path, output);
    }
    /* Falling back to every address would expose what the user meant to keep local. */
    if (!mt_listen_parse(listen, output, &mt_settings.listen)) {
        mt_settings.listen.off = true;
        complain("MEMTRACE_LISTEN", "expected [IP-ADDRESS][:PORT] or off; not listening");
    }

    uint64_t settings = mt_session_settings(output, listen);
    const char *session = mt_environment_get("MEMTRACE_SESSION");
    mt_settings.has_session = session && mt_session_parse(session, &mt_settings.session) &&
                              mt_settings.session.settings == settings;
    if (!mt_settings.has_session)
        mt_settings.session = (MtSession){ .settings = settings };
}

void mt_settings_read(void)
{
    mt_environment_capture();
    read_destination();
    check_names();
    mt_settings.unwind = read_choice("MEMTRACE_UNWIND", "auto\0libunwind\0fp\0scan\0",
                                     "expected auto, libunwind, fp or scan");
    mt_settings.wait_for_viewer = read_switch("MEMTRACE_WAIT", false);
    mt_settings.no_syscalls =
        read_choice("MEMTRACE_SYSCALLS", "auto\0none\0", "expected auto or none");
    mt_settings.max_depth = read_count("MEMTRACE_DEPTH", DEFAULT_DEPTH, 8, MT_MAX_STACK_DEPTH,
                                       "expected 8 to 4096 frames");
    mt_settings.max_nodes =
        read_count("MEMTRACE_NODES", DEFAULT_NODES, 64, MT_MAX_NODES, "expected 64 to 64M");
    read_scan_times();
    mt_settings.allows_previews = read_switch("MEMTRACE_PREVIEW", false);
    mt_settings.sample_bytes =
        read_count("MEMTRACE_SAMPLE", 0, 0, MT_MAX_SAMPLE_BYTES, "expected a size up to 256M");
    mt_settings.zero = read_choice("MEMTRACE_ZERO",
                                   "auto\0"
                                   "0\0"
                                   "1\0",
                                   "expected auto, 0 or 1");
    /* Most blocks then pass no hook, and clearing only the rest would gain nothing. */
    if (mt_settings.sample_bytes && mt_settings.zero == MT_ZERO_AUTO)
        mt_settings.zero = MT_ZERO_OFF;
    mt_settings.never_waits =
        read_choice("MEMTRACE_OVERFLOW", "wait\0drop\0", "expected wait or drop");
    mt_settings.follows_children = read_switch("MEMTRACE_CHILDREN", true);
    read_perf_events();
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
    uint64_t only_pid = mt_settings.session.only_pid;
    return mt_settings.follows_children || !only_pid ||
           only_pid == (uint64_t)mt_syscall(SYS_getpid);
}
