#include "collector/snapshots/content.h"

#include "collector/base/clock.h"
#include "collector/encode/describe-findings.h"
#include "collector/encode/describe.h"
#include "common/record.h"

#include "collector/encode/light-sites.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NOTABLE_GAIN_BYTES = 64 << 10 };

/* The nodes that the heavy sites need, 32 at a time. Their ids in the snapshot are dense. */
typedef struct {
    uint32_t needed;
    uint32_t needed_before;
} NodeGroup;

static uint32_t new_id(const NodeGroup *groups, uint32_t id)
{
    const NodeGroup *group = &groups[id / 32];
    return group->needed_before + (uint32_t)__builtin_popcount(group->needed << (31 - id % 32));
}

static bool is_needed(const NodeGroup *groups, uint32_t id)
{
    return groups[id / 32].needed >> id % 32 & 1;
}

typedef struct {
    const MtStacks *stacks;
    NodeGroup *groups;
} NodeChoice;

static void need_node(void *context, uint32_t id)
{
    const NodeChoice *choice = context;
    for (; id && !is_needed(choice->groups, id); id = choice->stacks->nodes.items[id - 1].parent)
        choice->groups[id / 32].needed |= 1U << id % 32;
}

static uint32_t renumber(const void *groups, uint32_t id)
{
    return new_id(groups, id);
}

/* The heap comes first: what is expendable is left out before any live byte is. */
static bool has_room_for(const MtStreamSource *source, uint64_t light_bytes)
{
    return !source->is_expendable || light_bytes <= 1;
}

static void choose_nodes(const MtStream *stream, NodeGroup *groups, size_t group_count,
                         uint64_t light_bytes)
{
    memset(groups, 0, group_count * sizeof *groups);
    NodeChoice choice = { &stream->sources.model->stacks, groups };
    for (const MtProcess *process = stream->sources.model->processes; process;
         process = process->next) {
        for (uint32_t i = 0; i < process->sites.all.count; i++) {
            if (!mt_process_site_is_light(process, i, light_bytes))
                need_node(&choice, process->sites.all.items[i].node);
        }
        MT_FOR_EACH_SOURCE (source) {
            if (source->visit_nodes && has_room_for(source, light_bytes))
                source->visit_nodes(process, light_bytes, need_node, &choice);
        }
    }
    for (size_t i = 1; i < group_count; i++)
        groups[i].needed_before = new_id(groups, (uint32_t)i * 32 - 1);
}

/* Returns how many there are. */
static uint32_t describe_nodes(const MtStream *stream, MtEncoder *encoder, const NodeGroup *groups)
{
    uint32_t count = 0;
    for (uint32_t id = 1;
         id <= mt_stacks_count(&stream->sources.model->stacks) && !encoder->only->is_full; id++) {
        MtStackNode node = *mt_stacks_node(&stream->sources.model->stacks, id);
        node.parent = new_id(groups, node.parent);
        if (is_needed(groups, id))
            mt_describe_node(encoder, ++count, &node);
    }
    return count;
}

static void describe_totals(MtEncoder *encoder, const MtProcess *process, const NodeGroup *groups,
                            uint32_t *node_count)
{
    for (uint32_t id = 0; id < process->sites.all.count && !encoder->only->is_full; id++) {
        MtSite site = process->sites.all.items[id];
        site.node = new_id(groups, site.node);
        if (!mt_process_site_is_light(process, id, encoder->light_bytes))
            mt_describe_total(encoder, process, id, &site);
    }
    mt_light_sites_describe(encoder->light_sites, encoder, node_count);
    mt_encoder_flush(encoder);
}

/* The history of a process that has ended in peace goes first, unless it has something to show. */
static bool is_brief(const MtProcess *process, uint64_t light_bytes)
{
    return light_bytes > 1 && process->end && !mt_process_has_failed(process) &&
           mt_growth_gain_bytes(&process->growth) < NOTABLE_GAIN_BYTES + light_bytes;
}

static void describe_cut(MtEncoder *encoder)
{
    char text[128];
    snprintf(text, sizeof text,
             "to keep this snapshot small, stacks that hold under %" PRIu64
             " bytes are summed under their innermost frames",
             encoder->light_bytes);
    mt_describe_notice(encoder, 0, text);
}

static void describe_all(const MtStream *stream, MtSink *sink, MtReason reason,
                         const NodeGroup *groups, uint64_t light_bytes)
{
    MtEncoder encoder = mt_encoder_for(sink);
    encoder.light_bytes = light_bytes;
    encoder.renumber = renumber;
    encoder.renumber_context = groups;
    mt_describe_segment(&encoder, stream->id, reason, 0);
    mt_encoder_flush(&encoder);
    mt_describe_modules(stream->sources.model, &encoder, &(uint32_t){ 0 });
    mt_describe_marks(&encoder, &stream->sources.model->marks, 0, 0);
    static MtLightSites light_sites;
    encoder.light_sites = &light_sites;
    uint32_t node_count = describe_nodes(stream, &encoder, groups);
    MT_FOR_EACH_SOURCE (source) {
        if (source->describe && has_room_for(source, light_bytes))
            source->describe(&stream->sources, &encoder, 0);
    }
    for (const MtProcess *process = stream->sources.model->processes; process;
         process = process->next) {
        bool omits_history = is_brief(process, light_bytes);
        mt_light_sites_sum(&light_sites, process, light_bytes);
        mt_describe_process(&encoder, process, 0);
        mt_describe_progress(&encoder, process, omits_history ? UINT32_MAX : 0);
        describe_totals(&encoder, process, groups, &node_count);
        if (omits_history)
            mt_describe_scans(&encoder, process, 0);
        MT_FOR_EACH_SOURCE (source) {
            if (!omits_history && has_room_for(source, light_bytes))
                mt_source_describe_whole_process(source, &encoder, process, 0);
        }
    }
    if (light_bytes)
        describe_cut(&encoder);
    mt_describe_moment(&encoder, MT_RECORD_SYNC, mt_clock.tick);
    mt_encoder_flush(&encoder);
    mt_sink_add_end(sink);
}

static int64_t write_to(const MtStream *stream, int fd, MtReason reason, const NodeGroup *groups,
                        uint64_t light_bytes, uint64_t limit_bytes)
{
    MtSink sink;
    mt_sink_init(&sink, fd, true);
    sink.limit_bytes = limit_bytes;
    describe_all(stream, &sink, reason, groups, light_bytes);
    mt_sink_write(&sink);
    int error = sink.is_full                            ? -EFBIG
                : mt_sink_backlog(&sink) && !sink.error ? -EAGAIN
                                                        : sink.error;
    mt_sink_clear(&sink);
    return error ? error : (int64_t)sink.total_bytes;
}

int64_t mt_content_write(const MtStream *stream, int fd, MtReason reason, uint64_t limit_bytes)
{
    /* The wall clock and its compression can differ between the trial and the real thing. */
    const uint64_t margin_bytes = 64;
    size_t group_count = mt_stacks_count(&stream->sources.model->stacks) / 32 + 1;
    NodeGroup *groups = malloc(group_count * sizeof *groups);
    int64_t size = groups ? -EFBIG : -ENOMEM;
    for (uint64_t light_bytes = 0; size == -EFBIG && light_bytes <= UINT32_MAX;
         light_bytes = light_bytes > 1 ? light_bytes * 4 : light_bytes * 63 + 1) {
        choose_nodes(stream, groups, group_count, light_bytes);
        size = write_to(stream, -1, reason, groups, light_bytes, limit_bytes - margin_bytes);
        if (size >= 0 && fd >= 0)
            size = write_to(stream, fd, reason, groups, light_bytes, limit_bytes);
    }
    free(groups);
    return size;
}
