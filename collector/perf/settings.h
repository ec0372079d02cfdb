/* What the command line and the environment say about perf events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a viewer that came over TCP, or another user's program, may start. Only MT_CONSENT_ALL lets
 * such a viewer inspect or attach. */
typedef enum { MT_CONSENT_TRACED, MT_CONSENT_ALL, MT_CONSENT_NONE } MtConsent;

typedef struct {
    char events[1024];
    uint32_t cpu_hz;
    uint32_t pid;
    bool is_system_wide;
    bool only_counts;
    bool has_cpu_hz; /* Also if it is 0. */
    bool has_consent;
    MtConsent consent;
} MtPerfSettings;

/* Above all characters, for getopt_long(). */
enum {
    MT_OPTION_CPU = 0x100,
    MT_OPTION_EVENTS,
    MT_OPTION_ATTACH,
    MT_OPTION_ALL_CPUS,
    MT_OPTION_COUNT,
    MT_OPTION_ALLOW_EVENTS,
};

/* Rows of a `struct option` table. */
#define MT_PERF_OPTIONS                                                 \
    { "cpu", required_argument, NULL, MT_OPTION_CPU },                  \
        { "events", required_argument, NULL, MT_OPTION_EVENTS },        \
        { "attach", required_argument, NULL, MT_OPTION_ATTACH },        \
        { "all-cpus", no_argument, NULL, MT_OPTION_ALL_CPUS },          \
        { "count", no_argument, NULL, MT_OPTION_COUNT },                \
    {                                                                   \
        "allow-events", required_argument, NULL, MT_OPTION_ALLOW_EVENTS \
    }

#define MT_PERF_HELP                                                                           \
    "      --cpu HZ           take HZ samples a second of where the CPU's time goes\n"         \
    "      --events LIST      sample perf events, such as page-faults,sched:sched_switch\n"    \
    "      --count            only count the events\n"                                         \
    "      --attach PID       sample this process, not the traced ones; it needs no shim\n"    \
    "      --all-cpus         sample the whole system\n"                                       \
    "      --allow-events WHICH\n"                                                             \
    "                         what viewers on TCP may start: traced (default), all or none;\n" \
    "                         all also lets them inspect and attach\n"

/* Each returns NULL, or what is wrong. */
const char *mt_perf_settings_set(MtPerfSettings *settings, int option, const char *value);

/* Call it after the options. Where a shim started the collector, MEMTRACE_CPU and MEMTRACE_EVENTS
 * are that process's alone, and come with its greeting. */
const char *mt_perf_settings_finish(MtPerfSettings *settings, bool is_started_by_shim);
