#include "viewer/capture/process.h"

#include <string.h>

enum { MAX_SAMPLES = 1 << 16 };

MvProcess *mv_process_new(guint64 serial)
{
    MvProcess *self = g_new0(MvProcess, 1);
    self->info.serial = serial;
    self->threads = g_array_new(FALSE, TRUE, sizeof(MvThread));
    self->samples = g_array_new(FALSE, FALSE, sizeof(MvMemorySample));
    self->limits = g_array_new(FALSE, FALSE, sizeof(MvLimit));
    self->troubles = g_array_new(FALSE, FALSE, sizeof(MvTrouble));
    self->sample_sites = g_array_new(FALSE, TRUE, sizeof(MvSampleSite));
    self->first_sample_tick = G_MAXUINT64;
    return self;
}

void mv_process_free(MvProcess *self)
{
    g_free(self->ledger.accounts);
    g_free(self->sites);
    mv_findings_free(self->findings);
    g_array_unref(self->threads);
    g_array_unref(self->samples);
    g_array_unref(self->limits);
    g_array_unref(self->troubles);
    g_array_unref(self->sample_sites);
    g_free(self);
}

void mv_process_grow_sites(MvProcess *self, guint32 count)
{
    MvLedger *ledger = &self->ledger;
    if (count <= ledger->site_count)
        return;
    if (count > self->site_capacity) {
        self->site_capacity = MAX(count, self->site_capacity + self->site_capacity / 2);
        self->sites = g_renew(MvSite, self->sites, self->site_capacity);
        ledger->accounts = g_renew(MvAccount, ledger->accounts, self->site_capacity);
    }
    gsize added = count - ledger->site_count;
    memset(self->sites + ledger->site_count, 0, added * sizeof(MvSite));
    memset(ledger->accounts + ledger->site_count, 0, added * sizeof(MvAccount));
    ledger->site_count = count;
}

/* Leaves at most half, evenly spread over time. Spikes survive in `heap_max_bytes`. */
static void thin_samples(GArray *array)
{
    MvMemorySample *samples = (MvMemorySample *)array->data;
    guint64 step = (samples[array->len - 1].tick - samples[0].tick) / (MAX_SAMPLES / 2) + 1;
    guint kept = 1;
    for (guint i = 1; i < array->len; i++) {
        MvMemorySample sample = samples[i];
        if (sample.tick / step == samples[kept - 1].tick / step) {
            kept--;
            sample.heap_max_bytes = MAX(sample.heap_max_bytes, samples[kept].heap_max_bytes);
        }
        samples[kept++] = sample;
    }
    g_array_set_size(array, kept);
}

void mv_process_add_sample(MvProcess *self, const MvMemorySample *sample)
{
    GArray *samples = self->samples;
    if (samples->len &&
        sample->tick <= g_array_index(samples, MvMemorySample, samples->len - 1).tick)
        return;
    if (samples->len == MAX_SAMPLES)
        thin_samples(samples);
    g_array_append_vals(samples, sample, 1);
}
