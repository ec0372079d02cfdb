#include "collector/measure/site-pages.h"

#include "collector/model/ledger.h"

/* Several kinds of range can share one site for their pages. */
static bool sum_by_page_site(MtProcess *process, const MtTally *pages, MtTally *sums)
{
    for (uint32_t i = 0; i < pages->rows.count; i++) {
        MtTallyRow row = pages->rows.items[i];
        const MtSite *site = &process->sites.all.items[row.site];
        MtSiteKind kind = mt_site_kind(site->kind)->pages;
        if (kind &&
            ((row.site = mt_process_site(process, site->node, site->thread, kind)) == MT_NO_SITE ||
             !mt_tally_add(sums, &row)))
            return false;
    }
    for (uint32_t id = 0; process->running->meter.has_pages && id < process->sites.all.count;
         id++) {
        const MtSite *site = &process->sites.all.items[id];
        if ((site->kind == MT_SITE_MAPPING_PAGES || site->kind == MT_SITE_THREAD_STACK_PAGES) &&
            site->live_bytes && !mt_tally_add(sums, &(MtTallyRow){ .site = id }))
            return false;
    }
    return true;
}

bool mt_site_pages_book(MtProcess *process, const MtTally *pages)
{
    MtTally sums = { 0 };
    bool fits = sum_by_page_site(process, pages, &sums);
    for (uint32_t i = 0; fits && i < sums.rows.count; i++) {
        const MtTallyRow *row = &sums.rows.items[i];
        size_t before = process->sites.all.items[row->site].live_bytes;
        size_t now = (size_t)row->bytes;
        const MtBlock change = { .size = now > before ? now - before : before - now,
                                 .birth = mt_birth(row->site, mt_clock.tick) };
        if (now > before)
            mt_ledger_allocate(process, &change);
        else if (now < before)
            mt_ledger_release(process, &change);
    }
    if (fits)
        process->running->meter.has_pages = pages->rows.count;
    mt_tally_clear(&sums);
    return fits;
}
