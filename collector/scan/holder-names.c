#include "collector/scan/holder-names.h"

#include "collector/model/model.h"
#include "collector/scan/graph.h"

enum { MAX_EXAMPLES = 256 };

/* The shim tells only of modules that have allocated. One may have been unloaded since. */
static uint16_t find_module(const MtProcess *process, const MtDataSegment *segment)
{
    for (uint32_t i = process->loads.count; i--;) {
        const MtLoad *load = &process->loads.items[i];
        if (load->module && load->bias == segment->bias &&
            mt_modules_has_segment(&process->model->modules, load->module,
                                   segment->start - segment->bias))
            return load->module;
    }
    return 0;
}

/* Makes `*address` relative to the module that it returns, unless that is 0. */
static uint16_t place_in_module(const MtProcess *process, const MtLayout *layout,
                                uintptr_t *address)
{
    const MtArea *area = mt_layout_area_at(layout, *address);
    for (uint32_t i = 0; area && i < layout->segments.count; i++) {
        const MtDataSegment *segment = &layout->segments.items[i];
        if (*address < segment->end &&
            (*address >= segment->start || area->file == segment->file)) {
            uint16_t module = find_module(process, segment);
            *address -= module ? segment->bias : 0;
            return module;
        }
    }
    return 0;
}

/* Two words before the place that an object points to, its vtable has the object's offset: 0. */
static uint16_t find_vtable(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                            uintptr_t *address)
{
    unsigned word_bytes = process->identity.pointer_bytes;
    uintptr_t header = *address - 2 * (uintptr_t)word_bytes;
    const MtArea *area = mt_layout_area_at(layout, header);
    uint8_t offset[sizeof(uint64_t)];
    if (!area || !area->file || area->shared || area->is_device || *address % word_bytes)
        return 0;
    uint16_t module = place_in_module(process, layout, address);
    return module && mt_access_read(access, header, offset, word_bytes, false) &&
                   !mt_word_at(offset, word_bytes)
               ? module
               : 0;
}

static void add_example(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                        const MtTallyRow *row, MtHolders *holders)
{
    MtHolderExample example = { .site = row->site };
    MtPreview *preview = &example.preview;
    MtEntry entry;
    if (!mt_blocks_find(&process->running->blocks, row->first_address, &entry) ||
        mt_birth_site(entry.block.birth) != row->site)
        return;
    size_t size =
        entry.block.size < sizeof preview->bytes ? entry.block.size : sizeof preview->bytes;
    const MtArea *area = mt_layout_area_at(layout, row->first_address);
    if (!size || !area || area->is_device ||
        !mt_access_read(access, row->first_address, preview->bytes, size, true))
        return;
    example.vtable = mt_word_at(preview->bytes, process->identity.pointer_bytes);
    example.module = find_vtable(process, access, layout, &example.vtable);
    example.vtable = example.module ? example.vtable : 0;
    preview->size = (uint8_t)size;
    if (!(process->identity.flags & MT_JOIN_ALLOWS_PREVIEWS))
        *preview = (MtPreview){ .size = 0 };
    MtHolderExample *kept =
        example.module || preview->size ? mt_array_push(&holders->examples) : NULL;
    if (kept)
        *kept = example;
}

/* One row for each of the heaviest sites, with the address of one of its blocks. */
static void choose_examples(const MtScanResult *result, MtTally *out)
{
    for (uint32_t i = result->holders.steps.count; i--;) {
        const MtHolderStep *step = &result->holders.steps.items[i];
        const MtTallyRow row = { .site = step->site,
                                 .bytes = step->total_bytes,
                                 .first_address = step->example };
        if (step->link != MT_LINK_PASSED)
            mt_tally_add(out, &row);
    }
    for (uint32_t i = 0; result->cycles.rows.count && i < result->leaks.rows.count; i++) {
        MtTallyRow row = result->leaks.rows.items[i];
        row.kind = 0;
        row.detail = 0;
        mt_tally_add(out, &row);
    }
    mt_tally_keep_heaviest(out, MAX_EXAMPLES, 1);
}

void mt_holder_names_add(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                         MtScanResult *result)
{
    MtHolders *holders = &result->holders;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        MtHolderStep *step = &holders->steps.items[i];
        if (step->link == MT_LINK_VARIABLE)
            step->module = place_in_module(process, layout, &step->place);
    }
    MtTally chosen = { .latest = 0 };
    if (holders->flags)
        choose_examples(result, &chosen);
    for (uint32_t i = 0; i < chosen.rows.count; i++) {
        add_example(process, access, layout, &chosen.rows.items[i], holders);
        mt_deadline_check(access->deadline);
    }
    mt_array_shrink(&holders->examples);
    mt_tally_clear(&chosen);
}
