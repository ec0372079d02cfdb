/* The collector's tables against simple models. */
#include "collector/base/clock.h"
#include "collector/model/history.h"
#include "collector/model/ranges.h"
#include "collector/model/threads.h"
#include "tests/unit/tap.h"

#include <string.h>

enum { PAGES = 96, PAGE_BYTES = 4096, DAY_MS = 86400000 };

/* Each interval's pages must have its birth in `births`; returns how many pages they cover. */
static size_t count_agreeing_pages(const MtRanges *ranges, const MtBirth *births)
{
    size_t pages = 0;
    uintptr_t previous_end = 0;
    for (uint32_t i = 0; i < ranges->count; i++) {
        const MtBlock *interval = &ranges->items[i];
        if (!interval->size || interval->address < previous_end)
            return SIZE_MAX;
        previous_end = interval->address + interval->size;
        for (uintptr_t at = interval->address; at < previous_end; at += PAGE_BYTES, pages++) {
            if (births[at / PAGE_BYTES] != interval->birth)
                return SIZE_MAX;
        }
    }
    return pages;
}

static size_t count_mapped(const MtBirth *births, size_t first, size_t count)
{
    size_t mapped = 0;
    for (size_t page = first; page < first + count; page++)
        mapped += births[page] != 0;
    return mapped;
}

static void test_ranges(uint64_t seed)
{
    MtBirth births[PAGES] = { 0 };
    MtRanges ranges = { 0 };
    MtRanges cut = { 0 };
    for (MtBirth step = 1; step < 20000; step++) {
        size_t first = tap_random(&seed) % PAGES;
        size_t count = 1 + tap_random(&seed) % (PAGES - first) % 20;
        const MtBlock interval = { first * PAGE_BYTES, count * PAGE_BYTES, step };
        size_t mapped = count_mapped(births, first, count);
        CHECK(!mt_ranges_find(&ranges, interval.address + 1) == !births[first]);
        CHECK(!mapped || !mt_ranges_insert(&ranges, &interval));

        cut.count = 0;
        CHECK(mt_ranges_cut(&ranges, interval.address, interval.size, &cut));
        CHECK(count_agreeing_pages(&cut, births) == mapped);
        bool maps = tap_random(&seed) % 2;
        CHECK(!maps || mt_ranges_insert(&ranges, &interval));
        for (size_t page = first; page < first + count; page++)
            births[page] = maps ? step : 0;
        CHECK(count_agreeing_pages(&ranges, births) == count_mapped(births, 0, PAGES));
    }
    mt_array_clear(&ranges);
    mt_array_clear(&cut);
}

static void test_history_thins_and_keeps_a_spike(void)
{
    MtHistory history = { 0 };
    const uint64_t end = 30ULL * DAY_MS;
    for (uint64_t tick = 1000; tick <= end; tick += 1000) {
        uint64_t high = tick == DAY_MS ? UINT64_MAX : tick;
        CHECK(mt_history_add(
            &history, &(MtSample){ .tick = tick, .heap_bytes = tick, .heap_max_bytes = high }));
        CHECK(history.count <= MT_MAX_SAMPLES);
    }
    unsigned spikes = 0;
    for (uint32_t i = 1; i < history.count; i++) {
        CHECK(history.items[i].tick - history.items[i - 1].tick < end / 64);
        spikes += history.items[i].heap_max_bytes == UINT64_MAX;
    }
    CHECK(spikes == 1 && history.items[history.count - 2].tick == end - 1000);
    mt_array_clear(&history);
}

static void test_short_threads_share_entries(bool have_own_names)
{
    MtThreads threads = { 0 };
    const char inherited[MT_MESSAGE_TEXT_BYTES] = "daemon";
    for (uint32_t tid = 1; tid <= 10000; tid++) {
        char name[MT_MESSAGE_TEXT_BYTES] = "";
        snprintf(name, sizeof name, "worker-%u", have_own_names ? tid : tid % 3);
        int entry = mt_threads_start(&threads, tid, inherited);
        CHECK(entry >= 0 && (entry = mt_threads_rename(&threads, entry, name)) >= 0);
        mt_threads_end(&threads, entry);
    }
    uint32_t total = 0;
    for (uint32_t i = 0; i < threads.count; i++)
        total += threads.items[i].count;
    CHECK(total == 10000 && threads.count <= (have_own_names ? 2048U : 70U));
    mt_array_clear(&threads);
}

static void test_a_loan_leaves_the_budget_alone(void)
{
    size_t before = mt_budget_used();
    mt_budget_set_limit(before + 1000);
    mt_budget_begin_loan(before + 500);
    CHECK(mt_budget_charge(400) && !mt_budget_charge(200));
    mt_budget_set_loan_aside();
    CHECK(mt_budget_used() == before && mt_budget_charge(900));
    mt_budget_resume_loan();
    CHECK(!mt_budget_charge(1));
    mt_budget_refund(400);
    mt_budget_end_loan();
    CHECK(mt_budget_used() == before + 900 && mt_budget_limit() == before + 1000);
}

int main(void)
{
    RUN("ranges/seed-1", test_ranges(1));
    RUN("ranges/seed-2", test_ranges(2));
    RUN("history/thirty-days", test_history_thins_and_keeps_a_spike());
    RUN("threads/few-names", test_short_threads_share_entries(false));
    RUN("threads/own-names", test_short_threads_share_entries(true));
    RUN("memory/loan", test_a_loan_leaves_the_budget_alone());
    return tap_finish();
}
