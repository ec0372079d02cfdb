#include "collector/perf/perf.h"

#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/ingest/registry.h"
#include "collector/perf/control.h"
#include "collector/perf/descriptors.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/keys.h"
#include "collector/perf/records.h"
#include "collector/perf/requests.h"
#include "collector/perf/stack.h"

#include <limits.h>
#include <stdio.h>

enum { HURRY_MS = 1, HURRY_LASTS_MS = 100, TEND_MS = 250, QUIET_MS = 1000, UNWATCHED_MS = 10000 };

void mt_perf_init(MtPerf *perf, MtModel *model)
{
    perf->model = model;
    perf->control.last_root = MT_LASTING_ROOT;
}

static bool start_one(MtPerf *perf, const char **list, const MtPerfWish *wish, MtProcess *only,
                      bool is_owner)
{
    MtPerfSpec spec;
    const char *problem = mt_perf_spec_read(list, &spec);
    if (!problem && only && mt_perf_control_has(perf, only, spec.name))
        return true;
    if (!problem && !is_owner)
        problem = mt_perf_requests_forbid(perf, mt_perf_is_restricted(&spec, wish->target));
    MtPerfEvent *event = NULL;
    bool is_new = false;
    if (!problem)
        problem = mt_perf_control_start(perf, &spec, wish, only, &event, &is_new);
    if (problem) {
        mt_notice("the event %s is off: %s", spec.text, problem);
        mt_perf_event_refuse(perf, &spec, wish, problem);
        return false;
    }
    event->is_kept = true;
    if (is_new && *event->source.remark)
        mt_notice("%s: %s", spec.text, event->source.remark);
    return true;
}

/* Each stands by itself. Returns false if there were some and none started. */
static bool start_list(MtPerf *perf, const char *list, const MtPerfWish *wish, MtProcess *only,
                       bool is_owner)
{
    bool has_any = !wish->hz && !*list;
    if (wish->hz)
        has_any = start_one(perf, &(const char *){ "cpu" }, wish, only, is_owner);
    while (*list)
        has_any |= start_one(perf, &list, wish, only, is_owner);
    perf->used_ms = mt_clock.now_ms;
    return has_any;
}

bool mt_perf_start(MtPerf *perf, const MtPerfSettings *settings, bool runs_command)
{
    perf->consent = settings->consent;
    MtPerfWish wish = { .pid = perf->target_pid = settings->pid,
                        .hz = settings->cpu_hz,
                        .only_counts = settings->only_counts };
    if (settings->pid || settings->is_system_wide)
        wish.target = settings->pid ? MT_TARGET_PID : MT_TARGET_SYSTEM;
    mt_clock_update();
    mt_perf_control_expect_command(perf, runs_command);
    bool has_started = start_list(perf, settings->events, &wish, NULL, true);
    mt_perf_control_expect_command(perf, false);
    return has_started;
}

void mt_perf_join(MtPerf *perf, MtProcess *process, bool is_owner)
{
    mt_perf_control_welcome(perf, process);
    MtGreeting *greeting = &process->identity;
    greeting->events[sizeof greeting->events - 1] = '\0';
    const MtPerfWish wish = { .hz = greeting->cpu_hz < MT_MAX_HZ ? greeting->cpu_hz : MT_MAX_HZ };
    start_list(perf, greeting->events, &wish, process, is_owner);
}

unsigned mt_perf_work(MtPerf *perf)
{
    if (perf->events.first && mt_clock.now_ms - perf->unwatched_ms >= UNWATCHED_MS) {
        perf->unwatched_ms = mt_clock.now_ms;
        mt_perf_tracees_end_unwatched(perf);
    }
    if (!perf->events.running_count)
        return UINT_MAX;
    MtBuffersState state = mt_perf_records_read(perf);
    perf->used_ms = state == MT_BUFFERS_EMPTY ? perf->used_ms : mt_clock.now_ms;
    perf->filling_ms = state == MT_BUFFERS_FILLING ? mt_clock.now_ms : perf->filling_ms;
    if (mt_clock.now_ms - perf->tended_ms >= TEND_MS)
        mt_perf_settle(perf);
    bool is_reading = mt_kallsyms_work(perf, false);

    /* Polling costs less than a signal for each sample, but a first sample must wake us. */
    bool is_quiet = mt_clock.now_ms - perf->used_ms >= QUIET_MS;
    mt_perf_descriptors_ring(perf, is_quiet);
    if (is_reading || (perf->filling_ms && mt_clock.now_ms - perf->filling_ms < HURRY_LASTS_MS))
        return HURRY_MS;
    return is_quiet ? TEND_MS : MT_TICK_STEP_MS;
}

void mt_perf_settle(MtPerf *perf)
{
    perf->tended_ms = mt_clock.now_ms;
    if (perf->events.running_count)
        mt_perf_control_tend(perf, false);
}

void mt_perf_finish(MtPerf *perf)
{
    if (!perf->events.running_count)
        return;
    /* What takes long comes first, so that counts and samples end at nearly the same moment. */
    mt_kallsyms_work(perf, true);
    mt_perf_records_read(perf);
    mt_perf_control_tend(perf, true);
    mt_kallsyms_work(perf, true);
}

void mt_perf_stop(MtPerf *perf)
{
    mt_perf_finish(perf);
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        if (perf->events.running[slot])
            mt_perf_control_stop(perf, perf->events.running[slot], false);
    }
}

bool mt_perf_has_lost_target(MtPerf *perf)
{
    return perf->target_pid && !perf->events.running_count;
}

void mt_perf_merge(MtPerf *perf, MtProcess *sum, MtProcess *process)
{
    mt_perf_tracees_forget(perf, process);
    mt_perf_profile_merge(sum, process);
}

bool mt_perf_has_news(MtPerf *perf)
{
    return mt_perf_events_have_news(perf) || mt_kallsyms_has_news(perf);
}

void mt_perf_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since)
{
    mt_perf_events_describe(perf, encoder, since);
    mt_perf_keys_describe(perf, encoder, since);
    mt_kallsyms_describe(perf, encoder, since);
    mt_perf_stack_describe(perf, encoder, since);
}

void mt_perf_describe_news(MtPerf *perf, MtEncoder *encoder)
{
    if (!perf->events.first)
        return;
    mt_perf_describe(perf, encoder, mt_clock.epoch);
    mt_perf_profiles_describe_news(perf, encoder);
    mt_perf_log_send(perf, encoder);
}

bool mt_perf_describe_totals(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                             uint32_t *site)
{
    return mt_perf_profile_describe(encoder, process, since, site);
}

void mt_perf_visit_nodes(const MtProcess *process, void (*visit)(void *context, uint32_t node),
                         void *context)
{
    const MtPerfSite *site;
    for (uint32_t id = 0; (site = mt_perf_profile_site(process, id)); id++)
        visit(context, site->node);
}

const char *mt_perf_check(MtPerf *perf)
{
    MtPerfSpec spec;
    mt_perf_spec_read(&(const char *){ "cpu" }, &spec);
    MtPerfSource source;
    const char *problem = mt_perf_source_prepare(perf, &spec, &(MtPerfWish){ 0 }, &source);
    mt_perf_buffers_close(perf);
    return problem || !*source.remark ? problem : mt_perf_problem("%s", source.remark);
}

void mt_perf_list_running(MtPerf *perf, void (*add_line)(void *context, const char *line),
                          void *context)
{
    for (const MtPerfEvent *event = perf->events.first; event; event = event->next) {
        char line[MT_NOTICE_BYTES];
        uint64_t lost = event->total.lost + event->dropped;
        snprintf(line, sizeof line, "event %s: count %llu, %llu samples, %llu lost",
                 event->spec.name, (unsigned long long)event->total.count,
                 (unsigned long long)event->samples, (unsigned long long)lost);
        if (event->slot >= 0)
            add_line(context, line);
    }
}
