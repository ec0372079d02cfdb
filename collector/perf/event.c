#include "collector/perf/event.h"

#include "collector/base/clock.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/state.h"
#include "common/record.h"
#include "common/text.h"

enum { MAX_KEPT_EVENTS = 200, MAX_KEPT_WITHOUT_SAMPLES = 32 };

bool mt_perf_is_restricted(const MtPerfSpec *spec, MtPerfTarget target)
{
    return target != MT_TARGET_TRACED || *spec->field || spec->probe;
}

static bool samples_the_same(const MtPerfEvent *event, const MtPerfSpec *spec,
                             const MtPerfWish *wish, bool is_for_all)
{
    return strcmp(event->spec.text, spec->text) == 0 && event->wish.target == wish->target &&
           event->wish.pid == wish->pid && event->is_for_all == is_for_all &&
           (is_for_all || wish->target != MT_TARGET_TRACED || event->wish.hz == wish->hz) &&
           !(event->source.flags & (MT_PERF_FLAG_COUNTS_ONLY | MT_PERF_FLAG_REFUSED)) &&
           (!wish->only_counts || *spec->field);
}

MtPerfEvent *mt_perf_event_find(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                bool is_for_all)
{
    for (MtPerfEvent *event = perf->events.first; event; event = event->next) {
        if (event->slot >= 0 && samples_the_same(event, spec, wish, is_for_all))
            return event;
    }
    return NULL;
}

static void forget(MtPerf *perf, MtPerfEvent *event)
{
    MtPerfEvent **link = &perf->events.first;
    while (*link != event)
        link = &(*link)->next;
    *link = event->next;
    mt_array_clear(&event->series);
    mt_budget_give_back(event, sizeof *event);
}

/* No site refers to an ended event without samples, so the oldest of those can go. */
static MtPerfEvent *add_event(MtPerf *perf)
{
    unsigned count = 0;
    unsigned idle_count = 0;
    MtPerfEvent *oldest_idle = NULL;
    for (MtPerfEvent *event = perf->events.first; event; event = event->next) {
        count++;
        if (event->slot < 0 && !event->weight && !idle_count++)
            oldest_idle = event;
    }
    if (oldest_idle && (idle_count >= MAX_KEPT_WITHOUT_SAMPLES || count == MAX_KEPT_EVENTS)) {
        forget(perf, oldest_idle);
        count--;
    }
    if (count == MAX_KEPT_EVENTS || perf->events.last_id + 1 == MT_PERF_MAX_EVENTS)
        return NULL;
    MtPerfEvent **link = &perf->events.first;
    while (*link)
        link = &(*link)->next;
    if ((*link = mt_budget_take(sizeof **link))) {
        (*link)->id = (uint16_t)++perf->events.last_id;
        (*link)->slot = -1;
        (*link)->start_tick = mt_clock.tick;
    }
    return *link;
}

static void set_up(MtPerfEvent *event, const MtPerfSpec *spec, const MtPerfWish *wish)
{
    event->spec = *spec;
    event->wish = *wish;
    event->epoch = event->counter_epoch = mt_clock.epoch;
}

static bool needs_kernel_names(const MtPerfSource *source)
{
    bool is_needed = source->field.form == MT_KEY_KERNEL_ADDRESS;
    for (unsigned i = 0; i < source->fields.count; i++)
        is_needed |= source->fields.all[i].form == MT_KEY_KERNEL_ADDRESS;
    return is_needed || (source->has_frames && !source->attr.exclude_kernel &&
                         source->probe_kind != MT_PROBE_USER);
}

const char *mt_perf_event_start(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                bool is_for_all, MtPerfEvent **out)
{
    if (perf->events.running_count == MT_PERF_MAX_RUNNING_EVENTS)
        return "32 events run already, which is the limit";
    MtPerfSource source;
    const char *problem = mt_perf_source_prepare(perf, spec, wish, &source);
    if (problem)
        return problem;
    MtPerfEvent *event = perf->events.first;
    while (event && !(event->slot < 0 && samples_the_same(event, spec, wish, is_for_all)))
        event = event->next;
    if (!event && !(event = add_event(perf))) {
        mt_perf_source_release(&source);
        return perf->events.last_id + 1 == MT_PERF_MAX_EVENTS
                   ? "the collector has started 65,535 events, which is the limit; restart it"
                   : "the collector has no room for another event; it keeps 200 with their samples";
    }
    set_up(event, spec, wish);
    event->source = source;
    event->is_for_all = is_for_all;
    event->is_restricted = mt_perf_is_restricted(spec, wish->target);
    event->end_tick = 0;
    while (perf->events.running[++event->slot]) {
    }
    perf->events.running[event->slot] = event;
    perf->events.running_count++;
    if (needs_kernel_names(&source))
        mt_kallsyms_start(perf);
    *out = event;
    return NULL;
}

void mt_perf_event_end(MtPerf *perf, MtPerfEvent *event, bool never_ran)
{
    mt_perf_source_release(&event->source);
    perf->events.running[event->slot] = NULL;
    perf->events.running_count--;
    event->slot = -1;
    event->is_kept = false;
    memset((void *)event->users, 0, sizeof event->users);
    bool is_new = mt_is_unsent(event->epoch) && event->start_tick == mt_clock.tick;
    event->end_tick = mt_clock.tick;
    mt_mark_changed(&event->epoch);
    if (never_ran && is_new && !event->weight)
        forget(perf, event);
}

void mt_perf_event_refuse(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                          const char *problem)
{
    MtPerfEvent *event = perf->events.first;
    while (event && !(event->source.flags & MT_PERF_FLAG_REFUSED &&
                      strcmp(event->spec.text, spec->text) == 0))
        event = event->next;
    if (event || !(event = add_event(perf)))
        return;
    set_up(event, spec, wish);
    event->source.flags = MT_PERF_FLAG_REFUSED;
    event->end_tick = mt_clock.tick;
    mt_text_copy(event->source.remark, sizeof event->source.remark, problem);
}

bool mt_perf_events_have_news(MtPerf *perf)
{
    const MtPerfEvent *event = perf->events.first;
    while (event && !mt_is_unsent(event->epoch) && !mt_is_unsent(event->counter_epoch))
        event = event->next;
    return event;
}

/* Starts a record. Each array is by field number. What is 0 or empty is left out. */
static MtWriter *describe(MtEncoder *encoder, unsigned type, const uint64_t *numbers,
                          const char *const *texts, unsigned last_field)
{
    MtWriter *writer = mt_encoder_record(encoder, (MtRecordType)type);
    for (unsigned field = 1; field <= last_field; field++) {
        if (numbers[field])
            mt_record_number(writer, field, numbers[field]);
        else if (texts && texts[field] && *texts[field])
            mt_record_string(writer, field, texts[field]);
    }
    return writer;
}

static void describe_event(MtEncoder *encoder, const MtPerfEvent *event)
{
    const MtPerfSource *source = &event->source;
    const uint64_t numbers[MT_PERF_EVENT_REMARK + 1] = {
        [MT_PERF_EVENT_ID] = event->id,
        [MT_PERF_EVENT_TARGET] = event->wish.target,
        [MT_PERF_EVENT_PID] = event->wish.pid,
        [MT_PERF_EVENT_FLAGS] = source->flags,
        [MT_PERF_EVENT_HZ] = source->attr.by_frequency ? source->attr.period : 0,
        [MT_PERF_EVENT_PERIOD] = source->attr.by_frequency ? 0 : source->attr.period,
        [MT_PERF_EVENT_KEY_FORM] = source->field.form,
        [MT_PERF_EVENT_START_TICK] = event->start_tick,
        [MT_PERF_EVENT_END_TICK] = event->end_tick,
    };
    const char *const texts[MT_PERF_EVENT_REMARK + 1] = {
        [MT_PERF_EVENT_NAME] = event->spec.name,   [MT_PERF_EVENT_SOURCE] = source->name,
        [MT_PERF_EVENT_UNIT] = source->unit,       [MT_PERF_EVENT_SCALE] = source->scale,
        [MT_PERF_EVENT_FIELD] = event->spec.field, [MT_PERF_EVENT_REMARK] = source->remark,
    };
    MtWriter *writer =
        describe(encoder, MT_RECORD_PERF_EVENT, numbers, texts, MT_PERF_EVENT_REMARK);
    if (source->fields.count)
        mt_record_bytes(writer, MT_PERF_EVENT_FIELDS, source->fields.description,
                        source->fields.description_bytes);
    mt_record_end(writer);
}

static void describe_counter(MtEncoder *encoder, const MtPerfEvent *event)
{
    const uint64_t numbers[] = {
        [MT_PERF_COUNTER_EVENT] = event->id,
        [MT_PERF_COUNTER_TICK] = event->end_tick ? event->end_tick : mt_clock.tick,
        [MT_PERF_COUNTER_COUNT] = event->total.count,
        [MT_PERF_COUNTER_ENABLED_NS] = event->total.enabled_ns,
        [MT_PERF_COUNTER_RUNNING_NS] = event->total.running_ns,
        [MT_PERF_COUNTER_SAMPLES] = event->samples,
        [MT_PERF_COUNTER_LOST] = event->total.lost + event->dropped,
        [MT_PERF_COUNTER_THROTTLES] = event->throttles,
        [MT_PERF_COUNTER_LAST_NUMBER] = event->log.number,
    };
    mt_record_end(
        describe(encoder, MT_RECORD_PERF_COUNTER, numbers, NULL, MT_PERF_COUNTER_LAST_NUMBER));
}

void mt_perf_events_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since)
{
    for (const MtPerfEvent *event = perf->events.first; event; event = event->next) {
        if (event->epoch >= since)
            describe_event(encoder, event);
        if (event->counter_epoch >= since)
            describe_counter(encoder, event);
    }
    for (const MtPerfEvent *event = perf->events.first; event; event = event->next)
        mt_perf_series_describe(encoder, &event->series, event->id, 0, since);
}
