#include "collector/perf/requests.h"

#include "collector/perf/control.h"
#include "collector/perf/offers.h"
#include "collector/perf/perf.h"
#include "collector/perf/state.h"
#include "collector/perf/support.h"

typedef struct {
    MtPerfEvent *events[MT_PERF_MAX_RUNNING_EVENTS];
    bool is_new[MT_PERF_MAX_RUNNING_EVENTS];
    unsigned count;
} Started;

const char *mt_perf_requests_forbid(MtPerf *perf, bool is_restricted)
{
    if (perf->consent == MT_CONSENT_NONE)
        return "the device allows no perf events to be asked for (--allow-events none)";
    if (perf->consent == MT_CONSENT_ALL || !is_restricted)
        return NULL;
    return "probes, fields, other processes and the whole system need the device's consent: "
           "connect through ssh://, or start the collector with --allow-events all or "
           "MEMTRACE_ALLOW_EVENTS=all";
}

static void set_user(MtPerfEvent *event, const void *old_user, const void *new_user)
{
    for (size_t i = 0; i < MT_MAX_EVENT_USERS; i++) {
        if (event->users[i] == old_user) {
            event->users[i] = new_user;
            return;
        }
    }
}

static const char *start_each(MtPerf *perf, const char *list, const MtPerfWish *wish,
                              bool is_trusted, Started *started)
{
    do {
        MtPerfSpec spec;
        const char *problem = mt_perf_spec_read(&list, &spec);
        if (!problem && !is_trusted)
            problem = mt_perf_requests_forbid(perf, mt_perf_is_restricted(&spec, wish->target));
        if (!problem && started->count == MT_PERF_MAX_RUNNING_EVENTS)
            problem = "a request can have 32 events at most";
        if (!problem)
            problem =
                mt_perf_control_start(perf, &spec, wish, NULL, &started->events[started->count],
                                      &started->is_new[started->count]);
        if (problem)
            return mt_perf_problem("%s: %s", spec.text, problem);
        started->count++;
    } while (*list);
    return NULL;
}

static const char *read_wish(const MtRecord *request, MtPerfWish *out)
{
    uint64_t target = request->number[MT_ASK_START_TARGET];
    uint64_t pid = target == MT_TARGET_PID ? request->number[MT_ASK_START_PID] : 0;
    if (target > MT_TARGET_SYSTEM)
        return "this collector does not know that target";
    if (target == MT_TARGET_PID && (!pid || pid > INT32_MAX))
        return "there is no such process";
    if (request->number[MT_ASK_START_HZ] > MT_MAX_HZ)
        return "100000 samples a second is the limit";
    *out = (MtPerfWish){ .target = (MtPerfTarget)target,
                         .pid = (uint32_t)pid,
                         .hz = (uint32_t)request->number[MT_ASK_START_HZ],
                         .only_counts = request->number[MT_ASK_START_FLAGS] & MT_START_FLAG_COUNT };
    return NULL;
}

static const char *start(MtPerf *perf, const MtSink *viewer, bool is_trusted,
                         const MtRecord *request, MtWriter *ids)
{
    char list[MT_PERF_MAX_LIST_BYTES + 1] = "";
    MtCursor text = request->bytes[MT_ASK_START_EVENTS];
    MtWriter copy = mt_writer(list, sizeof list - 1);
    mt_writer_bytes(&copy, text.next, mt_cursor_left(&text));
    MtPerfWish wish;
    const char *problem = copy.overflowed ? "the list of events can have 900 bytes at most"
                                          : read_wish(request, &wish);
    Started started = { 0 };
    if (!problem)
        problem = start_each(perf, *list ? list : "cpu", &wish, is_trusted, &started);
    for (unsigned i = 0; i < started.count; i++) {
        MtPerfEvent *event = started.events[i];
        if (problem && started.is_new[i])
            mt_perf_control_stop(perf, event, true);
        if (problem)
            continue;
        set_user(event, viewer, NULL);
        set_user(event, NULL, viewer);
        event->is_kept |= (request->number[MT_ASK_START_FLAGS] & MT_START_FLAG_KEEP) != 0;
        mt_writer_varint(ids, event->id);
    }
    return problem;
}

static const char *stop(MtPerf *perf, bool is_trusted, uint64_t id, MtWriter *ids)
{
    const char *problem = NULL;
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        MtPerfEvent *event = perf->events.running[slot];
        if (!event || (id && event->id != id))
            continue;
        const char *refusal =
            is_trusted ? NULL : mt_perf_requests_forbid(perf, event->is_restricted);
        problem = refusal ? refusal : problem;
        if (!refusal) {
            mt_writer_varint(ids, event->id);
            mt_perf_control_stop(perf, event, false);
        }
    }
    return problem;
}

bool mt_perf_obey(MtPerf *perf, MtSink *viewer, bool is_trusted, const MtRecord *request,
                  MtPerfAnswer *out)
{
    if (request->type < MT_RECORD_ASK_OFFERS || request->type > MT_RECORD_ASK_STOP ||
        viewer->has_end)
        return false;
    MtWriter ids = mt_writer(out->events, sizeof out->events);
    const char *problem = NULL;
    if (request->type == MT_RECORD_ASK_START)
        problem = start(perf, viewer, is_trusted, request, &ids);
    else if (request->type == MT_RECORD_ASK_STOP)
        problem = stop(perf, is_trusted, request->number[MT_ASK_STOP_EVENT], &ids);
    else
        problem = mt_perf_offers_send(perf, viewer, is_trusted);
    out->id = request->number[MT_ASK_START_ID];
    out->problem = problem;
    out->events_bytes = ids.size;
    return true;
}

void mt_perf_answer(MtSink *viewer, const MtPerfAnswer *answer)
{
    MtEncoder encoder = mt_encoder_for(viewer);
    MtWriter *writer = mt_encoder_record(&encoder, (MtRecordType)MT_RECORD_PERF_ANSWER);
    mt_record_number(writer, MT_PERF_ANSWER_ID, answer->id);
    if (answer->problem)
        mt_record_string(writer, MT_PERF_ANSWER_REFUSAL, answer->problem);
    mt_record_bytes(writer, MT_PERF_ANSWER_EVENTS, answer->events, answer->events_bytes);
    mt_record_end(writer);
    mt_encoder_flush(&encoder);
}

void mt_perf_viewer_left(MtPerf *perf, const MtSink *viewer)
{
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        MtPerfEvent *event = perf->events.running[slot];
        if (!event)
            continue;
        set_user(event, viewer, NULL);
        bool is_used = event->is_kept;
        for (size_t i = 0; i < MT_MAX_EVENT_USERS; i++)
            is_used |= event->users[i] != NULL;
        if (!is_used)
            mt_perf_control_stop(perf, event, false);
    }
}
