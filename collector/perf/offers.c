#include "collector/perf/offers.h"

#include "collector/encode/encoder.h"
#include "collector/perf/names.h"
#include "collector/perf/pmu.h"
#include "collector/perf/probes.h"
#include "collector/perf/requests.h"
#include "collector/perf/tracepoints.h"

#include <errno.h>
#include <unistd.h>

/* A list is large and a request is small, so one that does not read must not get many. */
enum { MAX_BACKLOG_BYTES = 2 << 20 };

typedef struct {
    MtEncoder encoder;
    MtOfferKind kind;
} List;

static void add_row(List *list, const char *name, const char *problem)
{
    MtWriter *writer =
        mt_encoder_room(&list->encoder, (MtChunkKind)MT_CHUNK_OFFERS, MT_MAX_RECORD_BYTES);
    mt_writer_varint(writer, list->kind);
    mt_perf_write_string(writer, name);
    mt_perf_write_string(writer, problem);
}

static void add_name(void *list, const char *name)
{
    add_row(list, name, "");
}

static void add_problem(List *list, const char *problem)
{
    if (problem)
        add_row(list, "", problem);
}

static int try_open(MtPerfAttr *attr)
{
    int fd = mt_perf_open(attr, 0, -1);
    if (fd == -EACCES || fd == -EPERM) {
        attr->exclude_kernel = true;
        fd = mt_perf_open(attr, 0, -1);
    }
    return fd < 0 ? fd : close(fd);
}

static void add_named(List *list, MtOfferKind kind, uint32_t type)
{
    list->kind = kind;
    bool has_any = false;
    const char *problem = NULL;
    char name[MT_EVENT_NAME_BYTES];
    MtPerfAttr attr = { .disabled = true };
    for (unsigned i = 0; mt_perf_name_at(i, name, &attr); i++) {
        if (attr.type != type)
            continue;
        int error = try_open(&attr);
        if (!error)
            add_name(list, name);
        else if (!problem)
            problem = mt_perf_explain(error, &attr, MT_TARGET_TRACED);
        has_any |= !error;
    }
    add_problem(list, has_any ? NULL : problem);
}

static void add_probe(List *list, MtProbeKind kind, const char *pattern, const char *refusal)
{
    const char *problem = mt_perf_probes_check(kind);
    if (problem || refusal)
        add_problem(list, problem ? problem : refusal);
    else
        add_name(list, pattern);
}

const char *mt_perf_offers_send(MtPerf *perf, MtSink *viewer, bool is_trusted)
{
    if (mt_sink_backlog(viewer) > MAX_BACKLOG_BYTES)
        return "the link is too far behind";
    const char *problem = is_trusted ? NULL : mt_perf_requests_forbid(perf, false);
    if (problem)
        return problem;
    List list = { .encoder = mt_encoder_for(viewer) };
    add_named(&list, MT_OFFER_HARDWARE, MT_TYPE_HARDWARE);
    add_named(&list, MT_OFFER_SOFTWARE, MT_TYPE_SOFTWARE);
    add_named(&list, MT_OFFER_CACHE, MT_TYPE_CACHE);
    list.kind = MT_OFFER_PMU;
    mt_perf_pmu_list(add_name, &list);
    list.kind = MT_OFFER_TRACEPOINT;
    add_problem(&list, mt_perf_tracepoints_list(add_name, &list));
    const char *refusal = is_trusted ? NULL : mt_perf_requests_forbid(perf, true);
    list.kind = MT_OFFER_KPROBE;
    add_probe(&list, MT_PROBE_KERNEL, "kprobe:FUNCTION", refusal);
    list.kind = MT_OFFER_UPROBE;
    add_probe(&list, MT_PROBE_USER, "uprobe:FILE:FUNCTION", refusal);
    mt_encoder_flush(&list.encoder);
    return NULL;
}
