#include "collector/perf/profile.h"

#include "collector/base/clock.h"
#include "collector/base/index.h"
#include "collector/ingest/registry.h"
#include "collector/model/events.h"
#include "collector/perf/series.h"
#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include "common/perf-format.h"

enum {
    MAX_SAMPLES_ROW_BYTES = 5 * MT_MAX_VARINT_BYTES,
};

typedef struct {
    MtPerfSeries series;
    uint64_t weight;
    uint16_t event;
} Track;

struct MtPerfProfile {
    MT_ARRAY(MtPerfSite) sites;
    MtIndex index;
    MT_ARRAY(Track) tracks;
    uint32_t epoch;     /* Of the latest change. */
    uint32_t old_sites; /* How many it had before that epoch. */
};

static uint32_t hash_site(const void *items, uint32_t position)
{
    const MtPerfSite *site = &((const MtPerfSite *)items)[position];
    return mt_index_mix(mt_index_mix(site->node, site->key),
                        (uint32_t)site->event << 16 | site->thread);
}

static MtPerfProfile *touch(MtProcess *process)
{
    if (!process->profile && !(process->profile = mt_budget_take(sizeof *process->profile)))
        return NULL;
    MtPerfProfile *profile = process->profile;
    if (!mt_is_unsent(profile->epoch))
        profile->old_sites = profile->sites.count;
    mt_process_mark_changed(process, &profile->epoch);
    return profile;
}

/* Returns the site's id plus one, or 0. */
static uint32_t add_to_site(MtPerfProfile *profile, const MtPerfSite *samples)
{
    if (!mt_index_reserve(&profile->index, profile->sites.items, profile->sites.count, hash_site))
        return 0;
    uint32_t hash = hash_site(samples, 0);
    uint32_t *slot;
    MtPerfSite *site = NULL;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&profile->index, hash, attempt)); attempt++) {
        site = &profile->sites.items[*slot - 1];
        if (site->node == samples->node && site->key == samples->key &&
            site->thread == samples->thread && site->event == samples->event)
            break;
    }
    if (!*slot) {
        if (profile->sites.count == MT_MAX_SITES || !(site = mt_array_push(&profile->sites)))
            return 0;
        *site =
            (MtPerfSite){ samples->node, samples->key, samples->thread, .event = samples->event };
        *slot = profile->sites.count;
    }
    mt_mark_changed(&site->epoch);
    site->count += samples->count;
    site->weight += samples->weight;
    return *slot;
}

static Track *find_track(MtPerfProfile *profile, uint16_t event)
{
    for (uint32_t i = 0; i < profile->tracks.count; i++) {
        if (profile->tracks.items[i].event == event)
            return &profile->tracks.items[i];
    }
    Track *track = mt_array_push(&profile->tracks);
    if (track)
        *track = (Track){ .event = event };
    return track;
}

/* What nobody took in its epoch is covered by totals. */
static void drop_old_news(MtPerf *perf)
{
    if (mt_is_unsent(perf->news.epoch))
        return;
    if (perf->news.has_batch)
        memset(perf->news.batch, 0, sizeof perf->news.batch);
    perf->news.has_batch = false;
    mt_event_chunks_clear(&perf->news.full_chunks);
    perf->news.writer = mt_writer(perf->news.bytes, sizeof perf->news.bytes);
    perf->news.tick = 0;
    mt_mark_changed(&perf->news.epoch);
}

static void write_row(MtPerf *perf, MtPerfRow *row)
{
    if (!row->count)
        return;
    const uint64_t numbers[] = { mt_clock.tick - perf->news.tick, row->process, row->site,
                                 row->count, row->weight };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        mt_writer_varint(&perf->news.writer, numbers[i]);
    perf->news.tick = mt_clock.tick;
    *row = (MtPerfRow){ 0 };
}

void mt_perf_profiles_stamp(MtPerf *perf)
{
    drop_old_news(perf);
    for (size_t i = 0; perf->news.has_batch && i < MT_PERF_BATCH_ROWS; i++)
        write_row(perf, &perf->news.batch[i]);
    perf->news.has_batch = false;
}

static void set_news_aside(MtPerf *perf)
{
    mt_perf_profiles_stamp(perf);
    if (!mt_event_chunks_add(&perf->news.full_chunks, perf->news.writer.data,
                             perf->news.writer.size))
        mt_events_start_gap(&perf->model->events);
    perf->news.writer.size = 0;
    perf->news.tick = 0;
}

bool mt_perf_profile_add(MtPerf *perf, MtProcess *process, const MtPerfSite *samples)
{
    drop_old_news(perf);
    if (mt_writer_room(&perf->news.writer) <
        (size_t)(MT_PERF_BATCH_ROWS + 1) * MAX_SAMPLES_ROW_BYTES)
        set_news_aside(perf);
    MtPerfProfile *profile = touch(process);
    Track *track = profile ? find_track(profile, samples->event) : NULL;
    uint32_t site = track ? add_to_site(profile, samples) : 0;
    if (!site--)
        return false;
    track->weight += samples->weight;
    if (!process->model->events.are_wanted)
        return true;
    MtPerfRow *row = &perf->news.batch[mt_index_mix(process->serial, site) % MT_PERF_BATCH_ROWS];
    if (row->process != process->serial || row->site != site)
        write_row(perf, row);
    *row = (MtPerfRow){ process->serial, site, row->count + samples->count,
                        row->weight + samples->weight };
    return perf->news.has_batch = true;
}

void mt_perf_profile_tend(MtProcess *process, uint64_t quiet_tick)
{
    MtPerfProfile *profile = process->profile;
    for (uint32_t i = 0; profile && i < profile->tracks.count; i++) {
        Track *track = &profile->tracks.items[i];
        uint64_t tick = quiet_tick > process->start_tick ? quiet_tick : process->start_tick;
        if (mt_perf_series_add(&track->series, tick, track->weight))
            touch(process);
    }
}

static void describe_tracks(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    for (uint32_t i = 0; i < process->profile->tracks.count; i++) {
        const Track *track = &process->profile->tracks.items[i];
        mt_perf_series_describe(encoder, &track->series, track->event, process->serial, since);
    }
}

static void write_site(MtWriter *writer, uint32_t id, const MtPerfSite *site, unsigned columns)
{
    const uint64_t row[MT_SAMPLE_TOTAL_COLUMNS] = {
        [MT_SAMPLE_TOTAL_SITE] = id,
        [MT_SAMPLE_TOTAL_NODE] = site->node,
        [MT_SAMPLE_TOTAL_THREAD] = site->thread,
        [MT_SAMPLE_TOTAL_EVENT] = site->event,
        [MT_SAMPLE_TOTAL_KEY] = site->key,
        [MT_SAMPLE_TOTAL_SAMPLES] = site->count,
        [MT_SAMPLE_TOTAL_WEIGHT] = site->weight,
    };
    for (unsigned column = 0; column < columns; column++)
        mt_writer_varint(writer, row[column]);
}

static bool has_news(const MtProcess *process)
{
    return process->profile && mt_is_unsent(process->profile->epoch) && !process->merged_count;
}

void mt_perf_profiles_describe_news(MtPerf *perf, MtEncoder *encoder)
{
    for (const MtProcess *process = perf->model->processes; process; process = process->next) {
        if (!has_news(process))
            continue;
        const MtPerfProfile *profile = process->profile;
        for (uint32_t id = profile->old_sites; id < profile->sites.count; id++) {
            MtWriter *writer =
                mt_encoder_room(encoder, (MtChunkKind)MT_CHUNK_SAMPLE_SITES, MT_MAX_ROW_BYTES);
            mt_writer_varint(writer, process->serial);
            write_site(writer, id, &profile->sites.items[id], MT_SAMPLE_TOTAL_SAMPLES);
        }
    }
    mt_perf_profiles_stamp(perf);
    for (const MtEventChunk *chunk = perf->news.full_chunks; chunk; chunk = chunk->next)
        mt_encoder_send(encoder, (MtChunkKind)MT_CHUNK_SAMPLES, chunk->bytes, chunk->size);
    if (perf->news.writer.size)
        mt_encoder_send(encoder, (MtChunkKind)MT_CHUNK_SAMPLES, perf->news.writer.data,
                        perf->news.writer.size);
    for (const MtProcess *process = perf->model->processes; process; process = process->next) {
        if (has_news(process))
            describe_tracks(encoder, process, mt_clock.epoch);
    }
}

bool mt_perf_profile_describe(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                              uint32_t *site)
{
    const MtPerfProfile *profile = process->profile;
    if (!profile)
        return true;
    mt_encoder_flush(encoder);
    MtWriter *writer = mt_encoder_room(encoder, (MtChunkKind)MT_CHUNK_SAMPLE_TOTALS, 0);
    for (; *site < profile->sites.count && mt_writer_room(writer) >= MT_MAX_ROW_BYTES; ++*site) {
        if (profile->sites.items[*site].epoch < since)
            continue;
        if (!writer->size) {
            mt_writer_varint(writer, process->serial);
            mt_writer_varint(writer, mt_clock.tick);
            mt_writer_varint(writer, MT_SAMPLE_TOTAL_COLUMNS);
        }
        MtPerfSite row = profile->sites.items[*site];
        row.node =
            encoder->renumber ? encoder->renumber(encoder->renumber_context, row.node) : row.node;
        write_site(writer, *site, &row, MT_SAMPLE_TOTAL_COLUMNS);
    }
    mt_encoder_flush(encoder);
    if (*site < profile->sites.count)
        return false;
    describe_tracks(encoder, process, since);
    return true;
}

const MtPerfSite *mt_perf_profile_site(const MtProcess *process, uint32_t id)
{
    const MtPerfProfile *profile = process->profile;
    return profile && id < profile->sites.count ? &profile->sites.items[id] : NULL;
}

void mt_perf_profile_merge(MtProcess *sum, MtProcess *process)
{
    MtPerfProfile *profile = process->profile;
    if (!profile)
        return;
    MtPerfProfile *total = sum && sum->threads.count ? touch(sum) : NULL;
    for (uint32_t i = 0; total && i < profile->sites.count; i++) {
        profile->sites.items[i].thread = 0;
        add_to_site(total, &profile->sites.items[i]);
    }
    for (uint32_t i = 0; i < profile->tracks.count; i++)
        mt_array_clear(&profile->tracks.items[i].series);
    mt_array_clear(&profile->tracks);
    mt_array_clear(&profile->sites);
    mt_index_clear(&profile->index);
    mt_budget_give_back(profile, sizeof *profile);
    process->profile = NULL;
}
