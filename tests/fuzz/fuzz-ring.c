/* Whatever a program writes to its ring, as far as the stream that comes out.
 *
 * The input is a series of steps: a byte that picks one, and a message's worth of arguments. */
#include "collector/base/clock.h"
#include "collector/ingest/apply.h"
#include "collector/model/forks.h"
#include "collector/stream/merge-exited.h"

#include "collector/server/collector.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROCESSES = 2, MEMORY_BYTES = 4 << 20 };

typedef struct __attribute__((packed)) {
    uint8_t action;
    uint8_t type;
    uint8_t thread;
    uint32_t node;
    uint32_t extra;
    uint64_t address;
    uint64_t size;
} Step;

static MtCollector collector;
static MtModel *const model = &collector.model;
static MtStream *const stream = &collector.stream;
static MtRing rings[PROCESSES];
static MtProcess *processes[PROCESSES];

static void start(unsigned index, uint32_t fork_id)
{
    memset(&rings[index], 0, offsetof(MtRing, mailbox));
    memset(rings[index].slots, 0, (MT_RING_SLOTS >> MT_RING_MAX_HALVINGS) * sizeof(MtMessage));
    MtProcess *process = processes[index] = mt_model_add_process(model, &(MtGreeting){ 0 }, 0);
    if (!process || !mt_process_start(process, &rings[index], MT_RING_MAX_HALVINGS))
        processes[index] = NULL;
    else if (processes[!index])
        mt_forks_claim(processes[!index], fork_id, process);
}

static void write_message(MtRing *ring, const Step *step, bool commits)
{
    uint32_t ticket;
    if (mt_ring_claim(ring, &ticket) != MT_CLAIM_TAKEN)
        return;
    *mt_ring_slot(ring, ticket) = (MtMessage){ .type = step->type,
                                               .thread = step->thread,
                                               .node = step->node,
                                               .extra = step->extra,
                                               .address = step->address,
                                               .size = step->size };
    if (commits)
        mt_ring_commit(ring, ticket);
}

/* What the sites hold must be what the tables of descriptors, threads and ranges hold. */
static void check_resources(const MtProcess *process)
{
    const MtRunning *running = process->running;
    const MtResources *resources = &running->resources;
    uint64_t held[MT_UNIT_DESCRIPTORS + 1] = { 0 };
    for (uint32_t i = 0; i < process->sites.all.count; i++) {
        const MtSite *site = &process->sites.all.items[i];
        const MtSiteKindInfo *kind = mt_site_kind(site->kind);
        if (kind->unit != MT_UNIT_BYTES || kind->pages)
            held[kind->unit] += site->live_bytes;
    }
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < running->mappings.count; i++)
        bytes += running->mappings.items[i].size;
    for (uint32_t i = 0; i < running->writers.count; i++) {
        const MtRanges *pieces = &running->writers.items[i].unmapping;
        for (uint32_t piece = 0; piece < pieces->count; piece++)
            bytes += pieces->items[piece].size;
    }
    for (uint32_t i = 0; i < resources->segments.count; i++) {
        const MtSegmentUse *use = &resources->segments.items[i];
        bytes += use->is_booked ? use->block.size : 0;
    }
    if (held[MT_UNIT_BYTES] != bytes || held[MT_UNIT_DESCRIPTORS] != resources->descriptors.count ||
        held[MT_UNIT_THREADS] != resources->threads.count - resources->early_detaches)
        abort();
}

static void check_books(const MtProcess *process)
{
    uint64_t heap_bytes = 0;
    uint64_t at_peak_bytes = 0;
    for (uint32_t i = 0; i < process->sites.all.count; i++) {
        const MtSite *site = &process->sites.all.items[i];
        if (site->live_bytes >> 63)
            abort();
        if (site->kind == MT_SITE_HEAP) {
            heap_bytes += site->live_bytes;
            at_peak_bytes += mt_site_bytes_at_peak(site, process->peak_bytes);
        }
    }
    if (heap_bytes != process->heap_bytes || at_peak_bytes != process->peak_bytes)
        abort();
}

static void take_step(const Step *step)
{
    unsigned index = step->action & 1;
    MtProcess *process = processes[index];
    if (!process) {
        start(index, step->extra);
        return;
    }
    switch (step->action >> 1) {
    case 1:
        mt_apply_ring(process);
        break;
    case 2:
        write_message(&rings[index], step, false);
        break;
    case 3:
        ((uint8_t *)&rings[index])[step->extra % offsetof(MtRing, mailbox)] = step->type;
        ((uint8_t *)rings[index].slots)[step->node % 256] = step->thread;
        break;
    case 4:
        mt_clock.tick = mt_clock.now_ms = mt_clock.tick + step->thread * 10U;
        mt_forks_age(process);
        mt_growth_advance(process);
        mt_marks_count_generations(process);
        mt_stream_flush(stream);
        break;
    case 5:
        mt_apply_ring(process);
        check_books(process);
        check_resources(process);
        mt_model_stop_process(process);
        processes[index] = NULL;
        mt_merge_exited(&stream->sources, UINT32_MAX);
        break;
    case 6:
        if (mt_blocks_are_untidy(&process->running->blocks))
            mt_blocks_tidy(&process->running->blocks);
        break;
    default:
        write_message(&rings[index], step, true);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mt_budget_set_limit(MEMORY_BYTES);
    memset(&collector, 0, offsetof(MtCollector, model.events.bytes));
    mt_collector_init(&collector, NULL);
    MtSink sink;
    mt_sink_init(&sink, open("/dev/null", O_WRONLY), true);
    mt_stream_attach(stream, &sink, 0);
    mt_stream_serve(stream, &sink);
    for (Step step; size >= sizeof step; data += sizeof step, size -= sizeof step) {
        memcpy(&step, data, sizeof step);
        take_step(&step);
    }
    for (unsigned index = 0; index < PROCESSES; index++) {
        if (processes[index])
            take_step(&(Step){ .action = 5 << 1 | index });
    }
    sink.wants_end = true;
    mt_stream_serve(stream, &sink);
    mt_stream_detach(stream, &sink);
    mt_sink_clear(&sink);
    close(sink.fd);

    mt_model_clear(model);
    if (mt_budget_used())
        abort();
    return 0;
}
