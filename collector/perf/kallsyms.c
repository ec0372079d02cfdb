#include "collector/perf/kallsyms.h"

#include "collector/base/budget.h"
#include "collector/base/clock.h"
#include "collector/model/stacks.h"
#include "collector/perf/elf-module.h"
#include "common/perf-format.h"
#include "common/record.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { LINES_PER_STEP = 512, MAX_FUNCTION_BYTES = 64 << 10, LINE_BYTES = 600 };

/* `text` is a position among texts, each a name and its owner with a NUL after both. */
typedef struct {
    uint32_t offset;
    uint32_t text : 31;
    uint32_t is_kept : 1;
} Symbol;

typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t text;
    uint32_t epoch;
} KeptSymbol;

typedef MT_ARRAY(char) Texts;

static FILE *input;
static bool has_started;
static bool has_passed_base;
static uint64_t base; /* The address of _stext, or 0. */
static MT_ARRAY(Symbol) symbols;
static Texts texts;
static uint32_t sorted_count;
static MT_ARRAY(uint32_t) wanted;
static MT_ARRAY(KeptSymbol) kept;
static Texts kept_texts;
static uint32_t named_nodes;
static uint16_t module;
static uint32_t module_epoch;

static const char *owner_of(const char *name)
{
    return name + strlen(name) + 1;
}

static bool add_text(Texts *all, const char *name, const char *owner)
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

static bool add_symbol(uint64_t address, const char *name, const char *owner)
{
    const Symbol symbol = { .offset = mt_kallsyms_offset(address), .text = texts.count };
    if (!mt_array_reserve(&symbols, symbols.count + 1) || !add_text(&texts, name, owner))
        return false;
    if (!*owner && sorted_count == symbols.count)
        sorted_count++;
    symbols.items[symbols.count++] = symbol;
    return true;
}

/* A line is "ADDRESS TYPE NAME", and then for a module "\t[OWNER]". False: read no more. */
static bool read_line(void)
{
    char line[LINE_BYTES];
    const char *text = line;
    uint64_t address;
    if (!fgets(line, sizeof line, input))
        return false;
    if (!mt_text_read_number(&text, 16, &address) || strlen(text) < 4 || !strchr("tTwW", text[1]))
        return true;
    char *rest = &line[text + 3 - line];
    const char *name = strsep(&rest, "\t\n");
    const char *owner = rest && *rest++ == '[' ? strsep(&rest, "]") : "";
    if (strcmp(name, "_stext") == 0) {
        base = address;
        has_passed_base = true;
        if (!base) /* The addresses are hidden. */
            return false;
    }
    bool is_function = has_passed_base && *name != '$' && strncmp(name, "__pfx_", 6) != 0;
    return !is_function || add_symbol(address, name, owner);
}

static int compare_symbols(const void *first, const void *second)
{
    uint32_t left = ((const Symbol *)first)->offset;
    uint32_t right = ((const Symbol *)second)->offset;
    return (left > right) - (left < right);
}

static void read_lines(unsigned count)
{
    while (input && count--) {
        if (read_line())
            continue;
        fclose(input);
        input = NULL;
        /* The kernel's own come first and in order, and modules lie outside them. */
        if (sorted_count < symbols.count)
            qsort(&symbols.items[sorted_count], symbols.count - sorted_count, sizeof(Symbol),
                  compare_symbols);
    }
}

uint16_t mt_kallsyms_start(void)
{
    if (has_started)
        return module;
    has_started = true;
    input = fopen("/proc/kallsyms", "re");
    while (input && !symbols.count)
        read_lines(1);
    if (!module) {
        char notes[1024];
        int size = mt_perf_read_text(notes, sizeof notes, "/sys/kernel/notes");
        /* The last byte may have passed for a newline. */
        notes[size > 0 ? size : 0] = '\n';
        MtCursor id = mt_elf_build_id(mt_cursor(notes, size > 0 ? (size_t)size + 1 : 0), 4);
        module = mt_elf_module_without_file(MT_PERF_KERNEL_PATH, id);
        module_epoch = mt_clock.epoch;
    }
    return module;
}

uint32_t mt_kallsyms_offset(uint64_t address)
{
    return (uint32_t)(address - base);
}

static void keep_symbol_at(uint32_t offset)
{
    uint32_t after = 0;
    for (uint32_t end = symbols.count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (symbols.items[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    if (!after)
        return;
    Symbol *symbol = &symbols.items[after - 1];
    uint32_t size = after < symbols.count ? symbol[1].offset - symbol->offset : UINT32_MAX;
    const KeptSymbol entry = { symbol->offset,
                               size < MAX_FUNCTION_BYTES ? size : MAX_FUNCTION_BYTES,
                               kept_texts.count, mt_clock.epoch };
    const char *name = &texts.items[symbol->text];
    if (symbol->is_kept || offset - entry.offset >= entry.size ||
        !mt_array_reserve(&kept, kept.count + 1) || !add_text(&kept_texts, name, owner_of(name)))
        return;
    symbol->is_kept = true;
    kept.items[kept.count++] = entry;
}

void mt_kallsyms_want(uint32_t offset)
{
    uint32_t *entry = mt_array_push(&wanted);
    if (entry)
        *entry = offset;
}

bool mt_kallsyms_work(bool to_the_end)
{
    read_lines(to_the_end ? UINT32_MAX : LINES_PER_STEP);
    if (input || !has_started)
        return input;
    while (named_nodes < mt_stacks_count()) {
        const MtStackNode *node = mt_stacks_node(++named_nodes);
        if (module && node->module == module)
            keep_symbol_at((uint32_t)node->address - (node->how != MT_HOW_INTERRUPTED));
    }
    while (wanted.count)
        keep_symbol_at(wanted.items[--wanted.count]);
    return false;
}

void mt_kallsyms_visit(MtNameVisitor *visit, void *context)
{
    mt_kallsyms_start();
    mt_kallsyms_work(true);
    for (uint32_t i = 0; i < symbols.count; i++)
        visit(context, &texts.items[symbols.items[i].text]);
}

void mt_kallsyms_stop(void)
{
    mt_kallsyms_work(true);
    mt_array_clear(&symbols);
    mt_array_clear(&texts);
    mt_array_clear(&wanted);
    sorted_count = 0;
    has_started = has_passed_base = false;
}

bool mt_kallsyms_has_news(void)
{
    return module_epoch == mt_clock.epoch ||
           (kept.count && kept.items[kept.count - 1].epoch == mt_clock.epoch);
}

void mt_kallsyms_describe(MtEncoder *encoder, uint32_t since)
{
    if (module && module_epoch >= since) {
        MtWriter *writer = mt_encoder_record(encoder, (MtRecordType)MT_RECORD_PERF_KERNEL);
        mt_record_number(writer, MT_PERF_KERNEL_MODULE, module);
        mt_record_number(writer, MT_PERF_KERNEL_FLAGS, base ? 0 : MT_KERNEL_FLAG_NO_BASE);
        mt_record_end(writer);
    }
    uint32_t first = kept.count;
    while (first && kept.items[first - 1].epoch >= since)
        first--;
    for (uint32_t i = first; i < kept.count; i++) {
        const KeptSymbol *symbol = &kept.items[i];
        const char *name = &kept_texts.items[symbol->text];
        mt_elf_module_describe_symbol(encoder, i == first, module, symbol->offset, symbol->size,
                                      name, owner_of(name));
    }
}
