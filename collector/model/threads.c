#include "collector/model/threads.h"

#include "collector/base/clock.h"
#include "common/text.h"

enum { KEPT_APART = 64, MAX_ENTRIES = 2048 };

static const char overflow_name[MT_MESSAGE_TEXT_BYTES] = "(other threads)";

static void set_name(MtThreadEntry *entry, const char *name)
{
    memset(entry->name, 0, sizeof entry->name);
    memcpy(entry->name, name, strnlen(name, sizeof entry->name - 1));
    mt_mark_changed(&entry->epoch);
}

static MtThreadEntry *find_entry(MtThreads *threads, const char *name)
{
    if (threads->count == 1 && threads->items[0].count == 0)
        return &threads->items[0];
    for (uint32_t i = threads->count; threads->count >= KEPT_APART && i-- > 1;) {
        MtThreadEntry *entry = &threads->items[i];
        if (!entry->running && strncmp(entry->name, name, sizeof entry->name - 1) == 0)
            return entry;
    }
    return threads->count < MAX_ENTRIES ? mt_array_push(threads) : &threads->items[MAX_ENTRIES - 1];
}

int mt_threads_start(MtThreads *threads, uint32_t tid, const char name[MT_MESSAGE_TEXT_BYTES])
{
    for (uint32_t i = 0; tid && i < threads->count; i++) {
        MtThreadEntry *sampled = &threads->items[i];
        if (sampled->awaits_shim && sampled->tid == tid) {
            sampled->awaits_shim = false;
            sampled->running++;
            return (int)i;
        }
    }
    MtThreadEntry *entry = find_entry(threads, name);
    if (!entry)
        return -1;
    int position = (int)(entry - threads->items);
    set_name(entry, position == MAX_ENTRIES - 1 ? overflow_name : name);
    entry->tid = tid ? tid : entry->tid;
    entry->awaits_shim = false;
    entry->count++;
    entry->running++;
    entry->last_allocation = 0;
    return position;
}

void mt_threads_end(MtThreads *threads, uint16_t entry)
{
    threads->items[entry].running--;
}

int mt_threads_rename(MtThreads *threads, uint16_t entry, const char name[MT_MESSAGE_TEXT_BYTES])
{
    MtThreadEntry *old = &threads->items[entry];
    if (entry < KEPT_APART && old->count == 1) {
        set_name(old, name);
        return entry;
    }
    /* What it allocated so far stays under the old name. */
    old->count--;
    mt_mark_changed(&old->epoch);
    old->last_allocation = 0;
    mt_threads_end(threads, entry);
    return mt_threads_start(threads, old->tid, name);
}

bool mt_threads_reserve_first(MtThreads *threads, uint32_t tid, const char *name)
{
    MtThreadEntry *entry = threads->count ? NULL : mt_array_push(threads);
    if (entry) {
        entry->tid = tid;
        set_name(entry, name);
    }
    return threads->count;
}
