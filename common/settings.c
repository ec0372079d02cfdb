#include "common/settings.h"

#include "common/arch/arch.h"
#include "common/format.h"
#include "common/ring.h"
#include "common/text.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { DEFAULT_DEPTH = 1024, DEFAULT_NODES = sizeof(void *) == 4 ? 1 << 20 : 1 << 24 };

typedef struct {
    MtSettings *settings;
    char *const *environment;
} Reader;

static const char *const known_names[] = {
    "COLLECTOR", "CPU",         "DEPTH",        "EVENTS",         "KEY",
    "LISTEN",    "MEMORY",      "NODES",        "OUTPUT",         "SAMPLE",
    "SESSION",   "STATE",       "SYSCALLS",     "UNWIND",         "WAIT",
    "PAUSE",     "PREVIEW",     "SCAN",         "ZERO",           "ONLY",
    "CHILDREN",  "OVERFLOW",    "SNAPSHOT",     "SNAPSHOT_SPACE", "SNAPSHOT_WRITES",
    "SYSTEM",    "OUTPUT_SIZE", "ALLOW_EVENTS",
};

const char *mt_variable_value(const char *entry, const char *name)
{
    /* This runs for each setting and each entry as a program starts, and most differ at once. */
    for (; *name && *name != '='; name++, entry++) {
        if (*entry != *name)
            return NULL;
    }
    return *entry == '=' ? entry + 1 : NULL;
}

const char *mt_variable_find(char *const *environment, const char *name)
{
    if (strchr(name, '='))
        return NULL;
    for (char *const *entry = environment; entry && *entry; entry++) {
        const char *value = mt_variable_value(*entry, name);
        if (value)
            return *value ? value : NULL;
    }
    return NULL;
}

/* `name` may also be NAME=VALUE. */
void mt_settings_complain(MtSettings *settings, char *const *environment, const char *name,
                          const char *problem)
{
    if (*settings->complaint)
        return;
    char quoted[96];
    MtWriter setting = mt_writer(quoted, sizeof quoted);
    const char *value = mt_variable_find(environment, name);
    mt_text_join(&setting, name, value ? "=" : NULL, value, NULL);
    quoted[strcspn(quoted, "\n")] = '\0';
    MtWriter text = mt_writer(settings->complaint, sizeof settings->complaint);
    mt_text_join(&text, quoted, " is ignored: ", problem, NULL);
}

static void complain(const Reader *reader, const char *name, const char *problem)
{
    mt_settings_complain(reader->settings, reader->environment, name, problem);
}

static void check_names(const Reader *reader)
{
    for (char *const *entry = reader->environment; entry && *entry; entry++) {
        bool known = strncmp(*entry, MT_SETTING_PREFIX, strlen(MT_SETTING_PREFIX)) != 0;
        for (size_t i = 0; i < COUNT(known_names) && !known; i++)
            known = mt_variable_value(*entry + strlen(MT_SETTING_PREFIX), known_names[i]);
        if (!known)
            complain(reader, *entry, "there is no such setting");
    }
}

/* Returns the index of the variable's value among `choices`, each of which ends in a zero byte.
 * The first is the default. */
static unsigned read_choice(const Reader *reader, const char *name, const char *choices,
                            const char *expected)
{
    const char *value = mt_variable_find(reader->environment, name);
    if (!value)
        return 0;
    for (unsigned i = 0; *choices; i++, choices += strlen(choices) + 1) {
        if (strcmp(value, choices) == 0)
            return i;
    }
    complain(reader, name, expected);
    return 0;
}

static __attribute__((noinline)) bool read_switch(const Reader *reader, const char *name,
                                                  bool usual)
{
    const char choices[] = { usual ? '1' : '0', '\0', usual ? '0' : '1', '\0', '\0' };
    return read_choice(reader, name, choices, "expected 0 or 1") != usual;
}

static uint32_t read_count(const Reader *reader, const char *name, uint32_t usual, uint32_t least,
                           uint32_t most, const char *expected)
{
    const char *value = mt_variable_find(reader->environment, name);
    uint64_t count = usual;
    if (!value || (mt_text_parse_size(value, &count) && count >= least && count <= most))
        return (uint32_t)count;
    complain(reader, name, expected);
    return usual;
}

/* Returns 0 if it is not set. */
static uint32_t read_duration_ms(const Reader *reader, const char *name, const char *expected)
{
    const char *value = mt_variable_find(reader->environment, name);
    uint64_t ms = 0;
    if (!value || (mt_text_parse_duration(value, &ms) && ms && ms <= INT32_MAX))
        return (uint32_t)ms;
    complain(reader, name, expected);
    return 0;
}

static void read_scan_times(const Reader *reader)
{
    const char *when = mt_variable_find(reader->environment, "MEMTRACE_SCAN");
    reader->settings->scans_at_exit = !when || (strcmp(when, "off") != 0 && strcmp(when, "0") != 0);
    if (when && reader->settings->scans_at_exit && strcmp(when, "exit") != 0)
        reader->settings->scan_period_ms =
            read_duration_ms(reader, "MEMTRACE_SCAN", "expected off, exit or a period such as 10m");
    reader->settings->pause_limit_ms =
        read_duration_ms(reader, "MEMTRACE_PAUSE", "expected a time such as 500ms");
}

static void read_perf_events(const Reader *reader)
{
    reader->settings->cpu_hz =
        read_count(reader, "MEMTRACE_CPU", 0, 0, 100000, "expected 0 to 100000 samples a second");
    const char *events = mt_variable_find(reader->environment, "MEMTRACE_EVENTS");
    if (events && strlen(events) >= sizeof reader->settings->events)
        complain(reader, "MEMTRACE_EVENTS", "it can have 511 bytes at most");
    else if (events)
        mt_text_copy(reader->settings->events, sizeof reader->settings->events, events);
}

void mt_settings_parse(MtSettings *settings, char *const *environment)
{
    const Reader *reader = &(Reader){ settings, environment };
    check_names(reader);
    settings->unwind = read_choice(reader, "MEMTRACE_UNWIND", "auto\0libunwind\0fp\0scan\0",
                                   "expected auto, libunwind, fp or scan");
    settings->wait_for_viewer = read_switch(reader, "MEMTRACE_WAIT", false);
    settings->no_syscalls =
        read_choice(reader, "MEMTRACE_SYSCALLS", "auto\0none\0", "expected auto or none");
    settings->max_depth = read_count(reader, "MEMTRACE_DEPTH", DEFAULT_DEPTH, 8, MT_MAX_STACK_DEPTH,
                                     "expected 8 to 4096 frames");
    settings->max_nodes =
        read_count(reader, "MEMTRACE_NODES", DEFAULT_NODES, 64, MT_MAX_NODES, "expected 64 to 64M");
    read_scan_times(reader);
    settings->allows_previews = read_switch(reader, "MEMTRACE_PREVIEW", false);
    settings->sample_bytes = read_count(reader, "MEMTRACE_SAMPLE", 0, 0, MT_MAX_SAMPLE_BYTES,
                                        "expected a size up to 256M");
    settings->zero = read_choice(reader, "MEMTRACE_ZERO",
                                 "auto\0"
                                 "0\0"
                                 "1\0",
                                 "expected auto, 0 or 1");
    /* Most blocks then pass no hook, and clearing only the rest would gain nothing. */
    if (settings->sample_bytes && settings->zero == MT_ZERO_AUTO)
        settings->zero = MT_ZERO_OFF;
    settings->never_waits =
        read_choice(reader, "MEMTRACE_OVERFLOW", "wait\0drop\0", "expected wait or drop");
    settings->follows_children = read_switch(reader, "MEMTRACE_CHILDREN", true);
    read_perf_events(reader);
}

void mt_settings_start_greeting(const MtSettings *settings, MtGreeting *greeting)
{
    greeting->magic = MT_GREETING_MAGIC;
    greeting->layout = MT_LAYOUT_VERSION;
    greeting->ask = MT_ASK_TO_JOIN;
    greeting->pointer_bytes = sizeof(void *);
    if (settings->no_syscalls)
        greeting->flags |= MT_JOIN_NO_SYSCALLS;
    if (settings->never_waits)
        greeting->flags |= MT_JOIN_NEVER_WAITS;
    if (settings->allows_previews)
        greeting->flags |= MT_JOIN_ALLOWS_PREVIEWS;
    if (!settings->scans_at_exit)
        greeting->flags |= MT_JOIN_NO_SCANS;
    greeting->sample_bytes = settings->sample_bytes;
    greeting->scan_period_ms = settings->scan_period_ms;
    greeting->pause_limit_ms = settings->pause_limit_ms;
    greeting->cpu_hz = settings->cpu_hz;
    mt_text_copy(greeting->events, sizeof greeting->events, settings->events);
    mt_text_copy(greeting->arch, sizeof greeting->arch, MT_ARCH_NAME);
    mt_text_copy(greeting->complaint, sizeof greeting->complaint, settings->complaint);
}
