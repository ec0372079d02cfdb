#include "collector/model/process.h"

#include "collector/base/clock.h"
#include "collector/model/sampling.h"

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

MtProcess *mt_process_new(MtModel *model, const MtGreeting *greeting, uint32_t serial, uint32_t pid)
{
    MtProcess *process = mt_budget_take(sizeof *process);
    if (!process)
        return NULL;
    process->model = model;
    process->serial = serial;
    process->pid = pid;
    process->start_tick = process->peak_tick = mt_clock.tick;
    mt_process_mark_changed(process, &process->identity_epoch);
    process->end_code = -1;
    process->moment = 1;
    process->growth.intervals.start_tick = mt_clock.tick;
    process->growth.low_stamp = 1;
    if (greeting->flags & MT_JOIN_MALLOC_IS_NOT_OURS)
        process->flags |= MT_PROCESS_FLAG_HIDDEN_ALLOCATOR;
    if (greeting->flags & MT_JOIN_ATTACHED) {
        process->groups = greeting->forked_from ? MT_GROUPS_UNSEEN : MT_GROUPS_AWAITED;
        process->flags |= MT_PROCESS_FLAG_NO_GROUPS;
    }

    MtGreeting *identity = &process->identity;
    *identity = *greeting;
    TERMINATE(identity->arch);
    TERMINATE(identity->name);
    TERMINATE(identity->executable);
    if (identity->command_bytes > sizeof identity->command)
        identity->command_bytes = sizeof identity->command;
    if (identity->command_bytes && !identity->command[identity->command_bytes - 1])
        identity->command_bytes--;
    if (identity->sample_bytes > MT_MAX_SAMPLE_BYTES)
        identity->sample_bytes = MT_MAX_SAMPLE_BYTES;
    process->sample_bytes = identity->sample_bytes;
    return process;
}

bool mt_process_start(MtProcess *process, MtRing *ring, unsigned ring_halvings)
{
    MtRunning *running = mt_budget_take(sizeof *running);
    if (!running)
        return false;
    running->lock_fd = -1;
    running->scanned_ms = running->ring_use.reviewed_ms = mt_clock.now_ms;
    running->rings_no_doorbell = process->identity.flags & MT_JOIN_NO_SYSCALLS;
    if (ring)
        mt_ring_reader_init(&running->reader, ring, ring_halvings);
    process->running = running;
    return true;
}

void mt_process_stop(MtProcess *process)
{
    MtRunning *running = process->running;
    if (!running)
        return;
    for (uint32_t i = 0; i < running->writers.count; i++) {
        mt_array_clear(&running->writers.items[i].unmapping);
        mt_budget_give_back(running->writers.items[i].blob, MT_MAX_BLOB_BYTES);
    }
    mt_blocks_clear(&running->blocks);
    mt_array_clear(&running->mappings);
    mt_resources_clear(&running->resources);
    mt_array_clear(&running->writers);
    mt_array_clear(&running->nodes);
    mt_array_clear(&running->waits);
    mt_array_clear(&running->forks.undo_log);
    mt_index_clear(&process->sites.index);
    mt_budget_give_back(running, sizeof *running);
    process->running = NULL;
}

void mt_process_free(MtProcess *process)
{
    mt_process_stop(process);
    mt_sites_clear(&process->sites);
    mt_array_clear(&process->threads);
    mt_array_clear(&process->loads);
    mt_array_clear(&process->history);
    mt_growth_clear(&process->growth);
    mt_array_clear(&process->marks);
    mt_tally_clear(&process->generations.tally);
    mt_scan_result_clear(&process->scans.finished);
    mt_residency_clear(&process->scans.residency);
    mt_budget_give_back(process, sizeof *process);
}

uint32_t mt_running_touched_slots(const MtRunning *running)
{
    const MtRingReader *reader = &running->reader;
    uint32_t slots = reader->head - reader->first_ticket;
    slots = slots > running->ring_use.touched_slots ? slots : running->ring_use.touched_slots;
    return slots < mt_ring_reader_slots(reader) ? slots : mt_ring_reader_slots(reader);
}

/* A measure as a sample holds it. */
static uint32_t narrow(uint64_t measure, unsigned shift)
{
    uint64_t value = measure ? ((measure - 1) >> shift) + 1 : 0;
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

void mt_process_sample(MtProcess *process, uint64_t rss_bytes, uint64_t available_bytes)
{
    const MtHistory *history = &process->history;
    if (!rss_bytes && history->count)
        rss_bytes = history->items[history->count - 1].rss_bytes;
    if (!available_bytes && history->count)
        available_bytes = history->items[history->count - 1].available_bytes;
    MtSample sample = {
        .tick = mt_clock.tick,
        .heap_bytes = process->heap_bytes,
        .heap_max_bytes = process->recent_max_bytes,
        .mapped_bytes = process->mapped_bytes,
        .rss_bytes = rss_bytes,
        .available_bytes = available_bytes,
        .profiler_kib = (uint32_t)(mt_budget_used() / 1024),
        .charged_kib = narrow(process->measures[MT_MEASURE_CHARGED], 10),
        .descriptors = narrow(process->measures[MT_MEASURE_DESCRIPTORS], 0),
        .threads = narrow(process->measures[MT_MEASURE_THREADS], 0),
    };
    mt_mark_changed(&sample.epoch);
    if (mt_history_add(&process->history, &sample))
        mt_process_mark_changed(process, NULL);
    process->recent_max_bytes = process->heap_bytes;
}

uint64_t mt_process_recent_gain_bytes(const MtProcess *process)
{
    const MtHistory *history = &process->history;
    if (!history->count)
        return 0;
    uint64_t middle_tick = process->start_tick + (mt_clock.tick - process->start_tick) / 2;
    const MtSample *now = &history->items[history->count - 1];
    const MtSample *then = history->items;
    while (then < now && then[1].tick <= middle_tick)
        then++;
    /* What the kernel charges is the truth, where it is known. */
    int64_t gain = then->charged_kib && now->charged_kib
                       ? ((int64_t)now->charged_kib - then->charged_kib) * 1024
                       : (int64_t)(now->heap_bytes + now->mapped_bytes - then->heap_bytes -
                                   then->mapped_bytes);
    return gain > 0 ? (uint64_t)gain : 0;
}

void mt_process_note_cap(MtProcess *process, uint8_t sampling)
{
    uint32_t gap = mt_sampling_gap(process, sampling);
    if (gap <= process->sample_bytes)
        return;
    process->sample_bytes = gap;
    mt_process_mark_changed(process, &process->identity_epoch);
    if (!process->capped_tick)
        process->capped_tick = mt_clock.tick;
}

uint32_t mt_process_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind)
{
    uint32_t id = mt_sites_intern(&process->sites, node, thread, kind);
    mt_process_mark_changed(process, NULL);
    if (id != MT_NO_SITE && kind == MT_SITE_HEAP && process->identity.sample_bytes &&
        !process->sites.all.items[id].sampling)
        process->sites.all.items[id].sampling = MT_SAMPLED_BY_SHIM;
    return id;
}

void mt_process_lose(MtProcess *process, uint64_t count)
{
    process->lost_events += count;
    mt_process_mark_changed(process, NULL);
}

void mt_process_set_end(MtProcess *process, MtEnd end, int code)
{
    if (!process->end)
        process->end_tick = mt_clock.tick;
    process->end = end;
    process->end_code = code;
    mt_process_mark_changed(process, NULL);
}
