#include "collector/encode/describe.h"

#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "common/record.h"

#include "collector/base/meminfo.h"
#include "common/process-requests.h"
#include <stdio.h>
#include <sys/utsname.h>

enum { SITES_PER_GROUP = 1024, LIGHT_BYTES_PER_SKIPPED_SAMPLE = 4096, MAX_SITE_ROW_BYTES = 10 };

static void add_unless_zero(MtWriter *writer, unsigned field, uint64_t value)
{
    if (value)
        mt_record_number(writer, field, value);
}

static void add_os_name(MtWriter *writer)
{
    static const char label[] = "PRETTY_NAME=";
    FILE *file = fopen("/etc/os-release", "re");
    if (!file && !(file = fopen("/usr/lib/os-release", "re")))
        return;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *name = line + strlen(label);
        const char *ends = *name == '"' ? "\"\r\n" : *name == '\'' ? "'\r\n" : "\r\n";
        name += *name == *ends;
        mt_record_bytes(writer, MT_SEGMENT_OS, name, strcspn(name, ends));
        break;
    }
    fclose(file);
}

void mt_describe_segment(MtEncoder *encoder, uint64_t collector_id, MtReason reason, uint32_t run)
{
    struct utsname system = { 0 };
    uname(&system);
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_SEGMENT);
    mt_record_number(writer, MT_SEGMENT_COLLECTOR, collector_id);
    mt_record_number(writer, MT_SEGMENT_TICK, mt_clock.tick);
    mt_record_number(writer, MT_SEGMENT_WALL_MS, mt_clock_wall_ms());
    mt_record_string(writer, MT_SEGMENT_HOST, system.nodename);
    mt_record_string(writer, MT_SEGMENT_KERNEL, system.release);
    mt_record_number(writer, MT_SEGMENT_RAM_BYTES, mt_meminfo_installed_bytes());
    mt_record_string(writer, MT_SEGMENT_WRITER, PACKAGE_VERSION);
    add_os_name(writer);
    add_unless_zero(writer, MT_SEGMENT_REASON, reason);
    add_unless_zero(writer, MT_SEGMENT_RUN, run);
    mt_record_number(writer, MT_SEGMENT_ABILITIES, MT_ABILITY_PROCESS_REQUESTS);
    mt_record_end(writer);
}

void mt_describe_moment(MtEncoder *encoder, MtRecordType type, uint64_t tick)
{
    MtWriter *writer = mt_encoder_record(encoder, type);
    mt_record_number(writer, MT_CLOCK_TICK, tick);
    mt_record_end(writer);
}

void mt_describe_notice(MtEncoder *encoder, uint64_t tick, const char *text)
{
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_NOTICE);
    mt_record_number(writer, MT_NOTICE_TICK, tick);
    mt_record_string(writer, MT_NOTICE_TEXT, text);
    mt_record_end(writer);
}

void mt_describe_notices(MtEncoder *encoder, uint32_t since)
{
    const MtNotice *notice;
    for (size_t i = 0; (notice = mt_notice_at(i)); i++) {
        if (notice->epoch >= since)
            mt_describe_notice(encoder, notice->tick, notice->text);
    }
}

void mt_describe_modules(const MtModel *model, MtEncoder *encoder, uint32_t *sent)
{
    while (*sent < mt_modules_count(&model->modules)) {
        MtCursor record = mt_modules_record(&model->modules, ++*sent);
        size_t size = mt_cursor_left(&record);
        mt_writer_bytes(mt_encoder_room(encoder, MT_CHUNK_RECORDS, size), record.next, size);
    }
}

void mt_describe_node(MtEncoder *encoder, uint32_t id, const MtStackNode *node)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_NODES, MT_MAX_ROW_BYTES);
    if (!writer->size)
        mt_writer_varint(writer, id);
    mt_writer_varint(writer, id - node->parent);
    mt_writer_varint(writer, (uint32_t)node->module << MT_HOW_BITS | node->how);
    mt_writer_varint(writer, node->address);
}

void mt_describe_nodes(const MtModel *model, MtEncoder *encoder, uint32_t *sent, uint32_t limit)
{
    for (; *sent < mt_stacks_count(&model->stacks) && limit; limit--) {
        uint32_t id = ++*sent;
        mt_describe_node(encoder, id, mt_stacks_node(&model->stacks, id));
    }
}

static void describe_identity(MtEncoder *encoder, const MtProcess *process)
{
    const MtGreeting *identity = &process->identity;
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_PROCESS);
    mt_record_number(writer, MT_PROCESS_SERIAL, process->serial);
    mt_record_number(writer, MT_PROCESS_PID, process->pid);
    add_unless_zero(writer, MT_PROCESS_PARENT, process->parent);
    add_unless_zero(writer, MT_PROCESS_ORIGIN, process->origin);
    mt_record_number(writer, MT_PROCESS_START_TICK, process->start_tick);
    mt_record_string(writer, MT_PROCESS_NAME, identity->name);
    mt_record_string(writer, MT_PROCESS_EXECUTABLE, identity->executable);
    mt_record_bytes(writer, MT_PROCESS_COMMAND, identity->command, identity->command_bytes);
    mt_record_string(writer, MT_PROCESS_ARCH, identity->arch);
    mt_record_number(writer, MT_PROCESS_POINTER_BYTES, identity->pointer_bytes);
    mt_record_number(writer, MT_PROCESS_PAGE_BYTES, identity->page_bytes);
    add_unless_zero(writer, MT_PROCESS_FLAGS, process->flags);
    add_unless_zero(writer, MT_PROCESS_SAMPLE_BYTES, process->sample_bytes);
    add_unless_zero(writer, MT_PROCESS_FOLDED, process->merged_count);
    add_unless_zero(writer, MT_PROCESS_CAPPED_TICK, process->capped_tick);
    if (process->merged_count)
        mt_record_number(writer, MT_PROCESS_UNSCANNED, process->unscanned_count);
    mt_record_end(writer);
}

void mt_describe_process(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    if (process->identity_epoch >= since)
        describe_identity(encoder, process);
    for (uint32_t i = 0; i < process->threads.count; i++) {
        const MtThreadEntry *thread = &process->threads.items[i];
        if (thread->epoch < since)
            continue;
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_THREAD);
        mt_record_number(writer, MT_THREAD_PROCESS, process->serial);
        mt_record_number(writer, MT_THREAD_ID, i);
        mt_record_number(writer, MT_THREAD_TID, thread->tid);
        mt_record_string(writer, MT_THREAD_NAME, thread->name);
        mt_record_number(writer, MT_THREAD_COUNT, thread->count ? thread->count : i == 0);
        mt_record_end(writer);
    }
    for (uint32_t i = 0; i < process->loads.count; i++) {
        const MtLoad *load = &process->loads.items[i];
        if (!load->module || load->epoch < since)
            continue;
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_LOAD);
        mt_record_number(writer, MT_LOAD_PROCESS, process->serial);
        mt_record_number(writer, MT_LOAD_MODULE, load->module);
        mt_record_number(writer, MT_LOAD_BIAS, load->bias);
        mt_record_end(writer);
    }
}

static void describe_samples(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    const MtHistory *history = &process->history;
    uint32_t first = history->count;
    while (first && history->items[first - 1].epoch >= since)
        first--;
    /* A snapshot that is cut to size has fewer samples too. */
    uint32_t stride = 1 + (uint32_t)(encoder->light_bytes / LIGHT_BYTES_PER_SKIPPED_SAMPLE);
    uint64_t max_bytes = 0;
    for (uint32_t i = first; i < history->count; i++) {
        const MtSample *sample = &history->items[i];
        if (max_bytes < sample->heap_max_bytes)
            max_bytes = sample->heap_max_bytes;
        if (i % stride && i + 1 < history->count)
            continue;
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_SAMPLE);
        mt_record_number(writer, MT_SAMPLE_PROCESS, process->serial);
        mt_record_number(writer, MT_SAMPLE_TICK, sample->tick);
        add_unless_zero(writer, MT_SAMPLE_HEAP_BYTES, sample->heap_bytes);
        add_unless_zero(writer, MT_SAMPLE_HEAP_MAX_BYTES, max_bytes);
        max_bytes = 0;
        add_unless_zero(writer, MT_SAMPLE_MAPPED_BYTES, sample->mapped_bytes);
        add_unless_zero(writer, MT_SAMPLE_RSS_BYTES, sample->rss_bytes);
        add_unless_zero(writer, MT_SAMPLE_AVAILABLE_BYTES, sample->available_bytes);
        add_unless_zero(writer, MT_SAMPLE_PROFILER_BYTES, sample->profiler_kib * 1024ULL);
        if (sample->descriptors)
            mt_record_number(writer, MT_SAMPLE_DESCRIPTORS, sample->descriptors - 1);
        if (sample->threads)
            mt_record_number(writer, MT_SAMPLE_THREADS, sample->threads - 1);
        if (sample->charged_kib)
            mt_record_number(writer, MT_SAMPLE_CHARGED_BYTES, (sample->charged_kib - 1) * 1024ULL);
        mt_record_end(writer);
    }
}

static void describe_limits(MtEncoder *encoder, const MtProcess *process)
{
    for (uint32_t i = 0; i < process->limits.count; i++) {
        const MtLimit *limit = &process->limits.items[i];
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_LIMIT);
        mt_record_number(writer, MT_LIMIT_FIELD_PROCESS, process->serial);
        mt_record_number(writer, MT_LIMIT_FIELD_TICK, process->limits.tick);
        mt_record_number(writer, MT_LIMIT_FIELD_KIND, limit->kind);
        add_unless_zero(writer, MT_LIMIT_FIELD_GROUP, limit->group);
        mt_record_number(writer, MT_LIMIT_FIELD_MOST, limit->most);
        mt_record_number(writer, MT_LIMIT_FIELD_ROOM, limit->room);
        add_unless_zero(writer, MT_LIMIT_FIELD_PROFILER_BYTES, limit->profiler_bytes);
        mt_record_end(writer);
    }
}

void mt_describe_progress(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    describe_samples(encoder, process, since);
    if (process->limits.epoch >= since)
        describe_limits(encoder, process);
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_STATE);
    mt_record_number(writer, MT_STATE_PROCESS, process->serial);
    mt_record_number(writer, MT_STATE_TICK, process->end ? process->end_tick : mt_clock.tick);
    mt_record_number(writer, MT_STATE_PEAK_BYTES, process->peak_bytes);
    mt_record_number(writer, MT_STATE_PEAK_TICK, process->peak_tick);
    add_unless_zero(writer, MT_STATE_LOST_EVENTS, process->lost_events);
    /* One that began late is expected to free blocks from before. */
    add_unless_zero(
        writer, MT_STATE_UNMATCHED_FREES,
        process->flags & MT_PROCESS_FLAG_LATE || process->groups ? 0 : process->unmatched_frees);
    add_unless_zero(writer, MT_STATE_FAILED_CALLS, process->failed_calls);
    add_unless_zero(writer, MT_STATE_UNTRACED_CHILDREN, process->untraced_children);
    add_unless_zero(writer, MT_STATE_END, process->end);
    if (process->end_code >= 0)
        mt_record_number(writer, MT_STATE_END_CODE, (uint64_t)process->end_code);
    add_unless_zero(writer, MT_STATE_FLAGS, process->state_flags);
    mt_record_end(writer);
}

void mt_describe_sites(MtEncoder *encoder, const MtProcess *process, uint32_t first)
{
    for (uint32_t id = first; id < process->sites.all.count;) {
        uint32_t count = process->sites.all.count - id;
        if (count > SITES_PER_GROUP)
            count = SITES_PER_GROUP;
        MtWriter *writer =
            mt_encoder_room(encoder, MT_CHUNK_SITES, MT_MAX_ROW_BYTES + count * MAX_SITE_ROW_BYTES);
        mt_writer_varint(writer, process->serial);
        mt_writer_varint(writer, id);
        mt_writer_varint(writer, count);
        for (int64_t previous_node = 0; count; count--) {
            const MtSite *site = &process->sites.all.items[id++];
            mt_writer_signed(writer, site->node - previous_node);
            mt_writer_varint(writer, site->thread);
            mt_writer_varint(writer, site->kind);
            previous_node = site->node;
        }
    }
}

void mt_describe_total(MtEncoder *encoder, const MtProcess *process, uint32_t id,
                       const MtSite *site)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_TOTALS, MT_MAX_ROW_BYTES);
    if (!writer->size) {
        mt_writer_varint(writer, process->serial);
        mt_writer_varint(writer, mt_clock.tick);
        mt_writer_varint(writer, MT_TOTAL_COLUMNS);
    }
    const uint64_t row[MT_TOTAL_COLUMNS] = {
        [MT_TOTAL_SITE] = id,
        [MT_TOTAL_NODE] = site->node,
        [MT_TOTAL_THREAD] = site->thread,
        [MT_TOTAL_KIND] = site->kind,
        [MT_TOTAL_ALLOCATIONS] = site->allocations,
        [MT_TOTAL_ALLOCATED_BYTES] = site->allocated_bytes,
        [MT_TOTAL_FREES] = mt_site_frees(site),
        [MT_TOTAL_TEMPORARY] = site->temporary,
        [MT_TOTAL_LIVE_BYTES] = site->live_bytes,
        [MT_TOTAL_LIVE_BLOCKS] = site->live_blocks,
        [MT_TOTAL_BYTES_AT_PEAK] = mt_site_bytes_at_peak(site, process->peak_bytes),
    };
    for (size_t column = 0; column < MT_TOTAL_COLUMNS; column++)
        mt_writer_varint(writer, row[column]);
}

uint32_t mt_describe_totals(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                            uint32_t first)
{
    mt_encoder_flush(encoder);
    bool has_new_peak = process->peak_epoch >= since;
    uint32_t id = first;
    for (; id < process->sites.all.count && mt_writer_room(&encoder->writer) >= MT_MAX_ROW_BYTES;
         id++) {
        const MtSite *site = &process->sites.all.items[id];
        /* A new peak changes a site's share of it without touching the site. */
        if (site->epoch >= since || (has_new_peak && site->bytes_at_peak != site->live_bytes))
            mt_describe_total(encoder, process, id, site);
    }
    mt_encoder_flush(encoder);
    return id;
}
