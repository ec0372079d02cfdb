#include "collector/stream/sources.h"

#include "collector/base/notices.h"
#include "collector/encode/describe-findings.h"
#include "collector/encode/describe-growth.h"
#include "collector/encode/describe.h"

static bool perf_has_news(const MtSources *sources)
{
    return mt_perf_has_news(sources->perf);
}

static void describe_perf(const MtSources *sources, MtEncoder *encoder, uint32_t since)
{
    mt_perf_describe(sources->perf, encoder, since);
}

static void describe_perf_events(const MtSources *sources, MtEncoder *encoder)
{
    mt_perf_describe_news(sources->perf, encoder);
}

static void visit_perf_nodes(const MtProcess *process, uint64_t light_bytes,
                             void (*visit)(void *context, uint32_t node), void *context)
{
    (void)light_bytes;
    mt_perf_visit_nodes(process, visit, context);
}

static void merge_perf(const MtSources *sources, MtProcess *sum, MtProcess *process)
{
    mt_perf_merge(sources->perf, sum, process);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the signature. */
static bool describe_findings(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                              uint32_t *position)
{
    (void)position;
    mt_describe_findings(encoder, process, since);
    return true;
}

static bool device_has_news(const MtSources *sources)
{
    return mt_device_has_news(sources->device);
}

static void describe_device(const MtSources *sources, MtEncoder *encoder, uint32_t since)
{
    mt_device_describe(sources->device, encoder, since);
}

static void tend_device(const MtSources *sources)
{
    mt_device_tend(sources->device);
}

static bool notices_have_news(const MtSources *sources)
{
    (void)sources;
    return mt_notices_have_news();
}

static void describe_notices(const MtSources *sources, MtEncoder *encoder, uint32_t since)
{
    (void)sources;
    mt_describe_notices(encoder, since);
}

const MtStreamSource mt_sources[MT_SOURCE_COUNT] = {
    {
        .has_news = perf_has_news,
        .describe = describe_perf,
        .describe_process = mt_perf_describe_totals,
        .describe_events = describe_perf_events,
        .visit_nodes = visit_perf_nodes,
        .merge = merge_perf,
        .is_expendable = true,
    },
    { .describe_process = describe_findings, .visit_nodes = mt_describe_growth_visit_nodes },
    { .has_news = device_has_news, .describe = describe_device, .tend = tend_device },
    { .has_news = notices_have_news, .describe = describe_notices },
};

void mt_source_describe_whole_process(const MtStreamSource *source, MtEncoder *encoder,
                                      const MtProcess *process, uint32_t since)
{
    uint32_t position = 0;
    while (source->describe_process &&
           !source->describe_process(encoder, process, since, &position)) {
    }
}

void mt_sources_tend(const MtSources *sources)
{
    MT_FOR_EACH_SOURCE (source) {
        if (source->tend)
            source->tend(sources);
    }
}
