#include "collector/perf/settings.h"

#include "collector/perf/spec.h"
#include "collector/perf/support.h"
#include "common/perf-format.h"
#include "common/text.h"

#include <stdlib.h>

static const char *add_events(MtPerfSettings *settings, const char *list)
{
    MtWriter text = mt_writer(settings->events, sizeof settings->events);
    text.size = strlen(settings->events);
    mt_text_join(&text, text.size ? "," : "", list, NULL);
    if (text.overflowed)
        return "the list of events can have 1023 bytes at most";
    do {
        MtPerfSpec spec;
        const char *problem = mt_perf_spec_read(&list, &spec);
        if (problem)
            return mt_perf_problem("the event \"%s\" is not understood: %s", spec.text, problem);
    } while (*list);
    return NULL;
}

static const char *set_consent(MtPerfSettings *settings, const char *value)
{
    static const char *const names[] = {
        [MT_CONSENT_TRACED] = "traced", [MT_CONSENT_ALL] = "all", [MT_CONSENT_NONE] = "none"
    };
    settings->has_consent = true;
    for (settings->consent = 0; strcmp(value, names[settings->consent]) != 0; settings->consent++) {
        /* A mistake must not allow more than was meant. */
        if (settings->consent == MT_CONSENT_NONE)
            return mt_perf_problem("cannot allow the events \"%s\": expected traced, all or none",
                                   value);
    }
    return NULL;
}

const char *mt_perf_settings_set(MtPerfSettings *settings, int option, const char *value)
{
    uint64_t number;
    switch (option) {
    case MT_OPTION_CPU:
        if (!mt_text_parse_size(value, &number) || number > MT_MAX_HZ)
            return mt_perf_problem("cannot take \"%s\" CPU samples a second: expected 0 to 100000",
                                   value);
        settings->cpu_hz = (uint32_t)number;
        settings->has_cpu_hz = true;
        return NULL;
    case MT_OPTION_ATTACH:
        if (!mt_perf_parse_number(value, &number) || !number || number > INT32_MAX)
            return mt_perf_problem("cannot attach to \"%s\": expected a pid", value);
        settings->pid = (uint32_t)number;
        return NULL;
    case MT_OPTION_EVENTS:
        return add_events(settings, value);
    case MT_OPTION_ALLOW_EVENTS:
        return set_consent(settings, value);
    default:
        settings->is_system_wide |= option == MT_OPTION_ALL_CPUS;
        settings->only_counts |= option == MT_OPTION_COUNT;
        return NULL;
    }
}

static const char *read_variable(MtPerfSettings *settings, int option, const char *name)
{
    const char *value = getenv(name);
    const char *problem = value && *value ? mt_perf_settings_set(settings, option, value) : NULL;
    return problem ? mt_perf_problem("%s: %s", name, problem) : NULL;
}

const char *mt_perf_settings_finish(MtPerfSettings *settings, bool is_started_by_shim)
{
    const char *problem = NULL;
    if (!settings->has_consent)
        problem = read_variable(settings, MT_OPTION_ALLOW_EVENTS, "MEMTRACE_ALLOW_EVENTS");
    if (problem || is_started_by_shim)
        return problem;
    if (!settings->has_cpu_hz)
        problem = read_variable(settings, MT_OPTION_CPU, "MEMTRACE_CPU");
    if (!problem && !*settings->events)
        problem = read_variable(settings, MT_OPTION_EVENTS, "MEMTRACE_EVENTS");
    if (settings->pid && settings->is_system_wide)
        return "give --attach or --all-cpus, not both";
    bool wants_some = settings->pid || settings->is_system_wide || settings->only_counts;
    if (wants_some && !settings->cpu_hz && !*settings->events)
        settings->cpu_hz = MT_PERF_DEFAULT_HZ;
    return problem;
}
