#include "collector/perf/kallsyms.h"

#include "collector/base/budget.h"
#include "collector/base/clock.h"
#include "collector/model/stacks.h"
#include "collector/perf/elf-module.h"
#include "common/perf-format.h"
#include "common/record.h"
#include "common/text.h"

#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include <stdio.h>
#include <stdlib.h>

enum { LINES_PER_STEP = 512, MAX_FUNCTION_BYTES = 64 << 10, LINE_BYTES = 600 };

static const char *owner_of(const char *name)
{
    return name + strlen(name) + 1;
}

static bool add_text(MtKernelTexts *all, const char *name, const char *owner)
{
    uint32_t name_bytes = (uint32_t)strlen(name) + 1;
    uint32_t owner_bytes = (uint32_t)strlen(owner) + 1;
    if (!mt_array_reserve(all, all->count + name_bytes + owner_bytes))
        return false;
    memcpy(&all->items[all->count], name, name_bytes);
    memcpy(&all->items[all->count + name_bytes], owner, owner_bytes);
    all->count += name_bytes + owner_bytes;
    return true;
}

static bool add_symbol(MtPerf *perf, uint64_t address, const char *name, const char *owner)
{
    const MtKernelSymbol symbol = { .offset = mt_kallsyms_offset(perf, address),
                                    .text = perf->kallsyms.texts.count };
    if (!mt_array_reserve(&perf->kallsyms.symbols, perf->kallsyms.symbols.count + 1) ||
        !add_text(&perf->kallsyms.texts, name, owner))
        return false;
    if (!*owner && perf->kallsyms.sorted_count == perf->kallsyms.symbols.count)
        perf->kallsyms.sorted_count++;
    perf->kallsyms.symbols.items[perf->kallsyms.symbols.count++] = symbol;
    return true;
}

/* A line is "ADDRESS TYPE NAME", and then for a module "\t[OWNER]". False: read no more. */
static bool read_line(MtPerf *perf)
{
    char line[LINE_BYTES];
    const char *text = line;
    uint64_t address;
    if (!fgets(line, sizeof line, perf->kallsyms.input))
        return false;
    if (!mt_text_read_number(&text, 16, &address) || strlen(text) < 4 || !strchr("tTwW", text[1]))
        return true;
    char *rest = &line[text + 3 - line];
    const char *name = strsep(&rest, "\t\n");
    const char *owner = rest && *rest++ == '[' ? strsep(&rest, "]") : "";
    if (strcmp(name, "_stext") == 0) {
        perf->kallsyms.base = address;
        perf->kallsyms.has_passed_base = true;
        if (!perf->kallsyms.base) /* The addresses are hidden. */
            return false;
    }
    bool is_function =
        perf->kallsyms.has_passed_base && *name != '$' && strncmp(name, "__pfx_", 6) != 0;
    return !is_function || add_symbol(perf, address, name, owner);
}

static int compare_symbols(const void *first, const void *second)
{
    uint32_t left = ((const MtKernelSymbol *)first)->offset;
    uint32_t right = ((const MtKernelSymbol *)second)->offset;
    return (left > right) - (left < right);
}

static void read_lines(MtPerf *perf, unsigned count)
{
    while (perf->kallsyms.input && count--) {
        if (read_line(perf))
            continue;
        fclose(perf->kallsyms.input);
        perf->kallsyms.input = NULL;
        /* The kernel's own come first and in order, and modules lie outside them. */
        if (perf->kallsyms.sorted_count < perf->kallsyms.symbols.count)
            qsort(&perf->kallsyms.symbols.items[perf->kallsyms.sorted_count],
                  perf->kallsyms.symbols.count - perf->kallsyms.sorted_count,
                  sizeof(MtKernelSymbol), compare_symbols);
    }
}

uint16_t mt_kallsyms_start(MtPerf *perf)
{
    if (perf->kallsyms.has_started)
        return perf->kallsyms.module;
    perf->kallsyms.has_started = true;
    perf->kallsyms.input = fopen("/proc/kallsyms", "re");
    while (perf->kallsyms.input && !perf->kallsyms.symbols.count)
        read_lines(perf, 1);
    if (!perf->kallsyms.module) {
        char notes[1024];
        int size = mt_perf_read_text(notes, sizeof notes, "/sys/kernel/notes");
        /* The last byte may have passed for a newline. */
        notes[size > 0 ? size : 0] = '\n';
        MtCursor id = mt_elf_build_id(mt_cursor(notes, size > 0 ? (size_t)size + 1 : 0), 4);
        perf->kallsyms.module = mt_elf_module_without_file(perf, MT_PERF_KERNEL_PATH, id);
        mt_mark_changed(&perf->kallsyms.module_epoch);
    }
    return perf->kallsyms.module;
}

uint32_t mt_kallsyms_offset(MtPerf *perf, uint64_t address)
{
    return (uint32_t)(address - perf->kallsyms.base);
}

static void keep_symbol_at(MtPerf *perf, uint32_t offset)
{
    uint32_t after = 0;
    for (uint32_t end = perf->kallsyms.symbols.count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (perf->kallsyms.symbols.items[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    if (!after)
        return;
    MtKernelSymbol *symbol = &perf->kallsyms.symbols.items[after - 1];
    uint32_t size =
        after < perf->kallsyms.symbols.count ? symbol[1].offset - symbol->offset : UINT32_MAX;
    const MtKeptSymbol entry = { symbol->offset,
                                 size < MAX_FUNCTION_BYTES ? size : MAX_FUNCTION_BYTES,
                                 perf->kallsyms.kept_texts.count, mt_clock.epoch };
    const char *name = &perf->kallsyms.texts.items[symbol->text];
    if (symbol->is_kept || offset - entry.offset >= entry.size ||
        !mt_array_reserve(&perf->kallsyms.kept, perf->kallsyms.kept.count + 1) ||
        !add_text(&perf->kallsyms.kept_texts, name, owner_of(name)))
        return;
    symbol->is_kept = true;
    perf->kallsyms.kept.items[perf->kallsyms.kept.count++] = entry;
}

void mt_kallsyms_want(MtPerf *perf, uint32_t offset)
{
    uint32_t *entry = mt_array_push(&perf->kallsyms.wanted);
    if (entry)
        *entry = offset;
}

bool mt_kallsyms_work(MtPerf *perf, bool to_the_end)
{
    read_lines(perf, to_the_end ? UINT32_MAX : LINES_PER_STEP);
    if (perf->kallsyms.input || !perf->kallsyms.has_started)
        return perf->kallsyms.input;
    while (perf->kallsyms.named_nodes < mt_stacks_count(&perf->model->stacks)) {
        const MtStackNode *node =
            mt_stacks_node(&perf->model->stacks, ++perf->kallsyms.named_nodes);
        if (perf->kallsyms.module && node->module == perf->kallsyms.module)
            keep_symbol_at(perf, (uint32_t)node->address - (node->how != MT_HOW_INTERRUPTED));
    }
    while (perf->kallsyms.wanted.count)
        keep_symbol_at(perf, perf->kallsyms.wanted.items[--perf->kallsyms.wanted.count]);
    return false;
}

void mt_kallsyms_visit(MtPerf *perf, MtNameVisitor *visit, void *context)
{
    mt_kallsyms_start(perf);
    mt_kallsyms_work(perf, true);
    for (uint32_t i = 0; i < perf->kallsyms.symbols.count; i++)
        visit(context, &perf->kallsyms.texts.items[perf->kallsyms.symbols.items[i].text]);
}

void mt_kallsyms_stop(MtPerf *perf)
{
    mt_kallsyms_work(perf, true);
    mt_array_clear(&perf->kallsyms.symbols);
    mt_array_clear(&perf->kallsyms.texts);
    mt_array_clear(&perf->kallsyms.wanted);
    perf->kallsyms.sorted_count = 0;
    perf->kallsyms.has_started = perf->kallsyms.has_passed_base = false;
}

bool mt_kallsyms_has_news(MtPerf *perf)
{
    return mt_is_unsent(perf->kallsyms.module_epoch) ||
           (perf->kallsyms.kept.count &&
            mt_is_unsent(perf->kallsyms.kept.items[perf->kallsyms.kept.count - 1].epoch));
}

void mt_kallsyms_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since)
{
    if (perf->kallsyms.module && perf->kallsyms.module_epoch >= since) {
        MtWriter *writer = mt_encoder_record(encoder, (MtRecordType)MT_RECORD_PERF_KERNEL);
        mt_record_number(writer, MT_PERF_KERNEL_MODULE, perf->kallsyms.module);
        mt_record_number(writer, MT_PERF_KERNEL_FLAGS,
                         perf->kallsyms.base ? 0 : MT_KERNEL_FLAG_NO_BASE);
        mt_record_end(writer);
    }
    uint32_t first = perf->kallsyms.kept.count;
    while (first && perf->kallsyms.kept.items[first - 1].epoch >= since)
        first--;
    for (uint32_t i = first; i < perf->kallsyms.kept.count; i++) {
        const MtKeptSymbol *symbol = &perf->kallsyms.kept.items[i];
        const char *name = &perf->kallsyms.kept_texts.items[symbol->text];
        mt_elf_module_describe_symbol(encoder, i == first, perf->kallsyms.module, symbol->offset,
                                      symbol->size, name, owner_of(name));
    }
}
