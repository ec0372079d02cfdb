#include "collector/scan/holder-names.h"

#include "collector/base/procfs.h"
#include "collector/model/model.h"
#include "common/elf/module-record.h"

enum { MAX_EXAMPLES = 256, MAX_NOTES_BYTES = 512 };

static uint16_t describe_module(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                                const MtDataSegment *segment)
{
    static MtMapsSearch search;
    static MtElfHeaders elf;
    const MtArea *code = mt_layout_area_from(layout, segment->start);
    while (code && !(code->file == segment->file && code->executable))
        code = code == layout->areas.items ? NULL : code - 1;
    if (!code || mt_procfs_search_maps(access->task, code->start, &search) != 0)
        return 0;
    const MtArea *first = mt_layout_area_at(layout, search.found.header_start);
    if (!first || !mt_layout_read_headers(access, first, &elf))
        return 0;

    MtElfTable table = mt_elf_headers_table(&elf);
    MtCursor id = { 0 };
    uint8_t notes[MAX_NOTES_BYTES];
    Elf64_Phdr header;
    for (unsigned next = 0;
         !mt_cursor_left(&id) && mt_elf_next_segment(&table, PT_NOTE, &next, &header);) {
        const uintptr_t start = segment->bias + (uintptr_t)header.p_vaddr;
        const size_t size = header.p_filesz < sizeof notes ? (size_t)header.p_filesz : sizeof notes;
        const MtArea *area = mt_layout_area_at(layout, start);
        if (area && area->file == segment->file && size <= area->end - start &&
            mt_access_read(access, start, notes, size, false))
            id = mt_elf_build_id(mt_cursor(notes, size), (size_t)header.p_align);
    }
    uint8_t record[MT_MAX_BLOB_BYTES];
    MtWriter writer = mt_writer(record, sizeof record);
    mt_elf_write_module_record(&writer, search.found.path, id, &table);
    return mt_modules_intern(&process->model->modules, mt_cursor(record, writer.size),
                             process->identity.arch);
}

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
static uint16_t place_in_module(const MtProcess *process, MtAccess *access, const MtLayout *layout,
                                uintptr_t *address)
{
    const MtArea *area = mt_layout_area_at(layout, *address);
    for (uint32_t i = 0; area && i < layout->segments.count; i++) {
        MtDataSegment *segment = &layout->segments.items[i];
        if (*address < segment->end &&
            (*address >= segment->start || area->file == segment->file)) {
            uint16_t module = segment->module ? segment->module : find_module(process, segment);
            if (!module && process->groups)
                module = segment->module = describe_module(process, access, layout, segment);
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
    uint16_t module = place_in_module(process, access, layout, address);
    return module && mt_access_read(access, header, offset, word_bytes, false) &&
                   !mt_word_at(offset, word_bytes)
               ? module
               : 0;
}

static bool points_into_module(MtAccess *access, const MtLayout *layout, uintptr_t address,
                               bool wants_code)
{
    const unsigned word_bytes = access->process->identity.pointer_bytes;
    uint8_t bytes[sizeof(uint64_t)];
    if (!mt_access_read(access, address, bytes, word_bytes, false))
        return false;
    const MtArea *area = mt_layout_area_at(layout, mt_word_at(bytes, word_bytes));
    return area ? area->file && (area->executable || !wants_code)
                : !wants_code && !mt_word_at(bytes, word_bytes);
}

/* Between the offset and the first function lies the address of the type's record, if it has one.
 */
uint16_t mt_holder_names_find_class(const MtProcess *process, MtAccess *access,
                                    const MtLayout *layout, uintptr_t *address)
{
    const uintptr_t type = *address - process->identity.pointer_bytes;
    const MtArea *area = mt_layout_area_at(layout, *address);
    return area && !area->shared && !area->is_device && area == mt_layout_area_at(layout, type) &&
                   points_into_module(access, layout, *address, true) &&
                   points_into_module(access, layout, type, false)
               ? find_vtable(process, access, layout, address)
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
            step->module = place_in_module(process, access, layout, &step->place);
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
