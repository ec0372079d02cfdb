#include "collector/attach/redirections.h"

#include "common/elf/hashes.h"

#include <string.h>

enum { MAX_SEALED_BYTES = 64 << 10, MAX_VERSIONS = 8 };

/* A function of the executable's is left alone, since the executable calls it directly. A program
 * that was linked with an older libc asks for an older version, which is often the same code. */
static bool add(const MtTarget *target, const char *name, uintptr_t hook, MtRedirections *out)
{
    ElfW(Sym) symbol, version;
    const MtTargetFile *file = mt_target_find(target, name, &symbol);
    if (!file || file == target->files.items || ELF32_ST_TYPE(symbol.st_info) != STT_FUNC)
        return false;
    const MtDynamic *dynamic = &file->dynamic;
    uint32_t index = 0;
    for (unsigned i = 0; i < MAX_VERSIONS && out->count < MT_MAX_REDIRECTIONS &&
                         (index = mt_dynamic_find_version(dynamic, name, index, &version));
         i++) {
        if (version.st_value == symbol.st_value)
            out->items[out->count++] = (MtRedirection){
                .real = dynamic->bias + symbol.st_value,
                .hook = hook,
                .definition =
                    dynamic->symbols + index * sizeof symbol + offsetof(ElfW(Sym), st_value),
                .bias = dynamic->bias,
                .name_hash = mt_elf_gnu_hash(name),
            };
    }
    return true;
}

/* The array of destructors is run from its end. An old program has only DT_FINI. */
static MtRedirection choose_finish(const MtTarget *target, uintptr_t hook)
{
    const MtDynamic *executable = &target->files.items[0].dynamic;
    MtRedirection finish = { .hook = hook, .definition = executable->destructors };
    if (!finish.definition) {
        finish.definition = executable->finish_entry;
        finish.bias = executable->bias;
    }
    if (!mt_memory_read(&target->memory, finish.definition, &finish.real, sizeof finish.real) ||
        !finish.real)
        finish.definition = 0;
    finish.real += finish.bias;
    return finish;
}

bool mt_redirections_choose(MtTarget *target, const MtDynamic *shim, const MtShimParts *parts,
                            MtRedirections *out)
{
    out->count = 0;
    unsigned heap_hooks = 0;
    for (uint32_t i = 1, count = mt_dynamic_count_symbols(shim); i < count; i++) {
        ElfW(Sym) symbol;
        char name[MT_MAX_SYMBOL_NAME_BYTES];
        if (mt_dynamic_symbol(shim, i, &symbol, name) && symbol.st_shndx != SHN_UNDEF &&
            ELF32_ST_TYPE(symbol.st_info) == STT_FUNC && add(target, name, symbol.st_value, out))
            heap_hooks += strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
    }
    add(target, "fork", (uintptr_t)parts->fork_hook, out);
    add(target, "forkpty", (uintptr_t)parts->forkpty_hook, out);
    out->finish = choose_finish(target, (uintptr_t)parts->finish_hook);
    return heap_hooks == 2 ||
           mt_target_fail(target, "its malloc is inside the executable, where calls cannot be "
                                  "redirected; memtraced inspect gives the split of its memory");
}

void mt_redirections_add_bias(MtRedirections *redirections, uintptr_t bias)
{
    for (uint32_t i = 0; i < redirections->count; i++)
        redirections->items[i].hook += bias;
    redirections->finish.hook += bias;
}

typedef struct {
    MtTarget *target;
    const MtRedirections *redirections;
    MtDirection direction;
    MtWordChanges *changes;
    const MtDynamic *file;
    bool lacks_room;
} Plan;

static uintptr_t word_at(const Plan *plan, uintptr_t address)
{
    uintptr_t word;
    return mt_memory_read_cached(&plan->target->memory, &word, sizeof word, address) ? word : 0;
}

static uintptr_t old_address(const Plan *plan, const MtRedirection *redirection)
{
    return plan->direction == MT_TO_HOOKS ? redirection->real : redirection->hook;
}

static void plan_change(Plan *plan, const MtRedirection *redirection, uintptr_t address,
                        uintptr_t bias)
{
    uintptr_t to = plan->direction == MT_TO_HOOKS ? redirection->hook : redirection->real;
    MtWordChange *change = mt_array_push(plan->changes);
    if (change)
        *change = (MtWordChange){ address, old_address(plan, redirection) - bias, to - bias };
    plan->lacks_room |= !change;
}

static void plan_definition(Plan *plan, const MtRedirection *redirection)
{
    if (redirection->definition && word_at(plan, redirection->definition) + redirection->bias ==
                                       old_address(plan, redirection))
        plan_change(plan, redirection, redirection->definition, redirection->bias);
}

static bool is_named(const Plan *plan, uint32_t index, const MtRedirection *redirection)
{
    ElfW(Sym) symbol;
    char name[MT_MAX_SYMBOL_NAME_BYTES];
    return mt_dynamic_symbol(plan->file, index, &symbol, name) &&
           mt_elf_gnu_hash(name) == redirection->name_hash;
}

/* `symbol` is 0 if the word has no name. libc's calls under a function's other names, such as
 * __sbrk, would pass a preloaded shim too. */
static void plan_slot(Plan *plan, uintptr_t address, uint32_t symbol)
{
    uintptr_t value = word_at(plan, address);
    for (uint32_t i = 0; value && i < plan->redirections->count; i++) {
        const MtRedirection *redirection = &plan->redirections->items[i];
        if (value == old_address(plan, redirection) &&
            (!symbol || is_named(plan, symbol, redirection))) {
            plan_change(plan, redirection, address, 0);
            return;
        }
    }
}

static bool plan_relocation(void *plan, const MtRelocation *relocation)
{
    if (relocation->symbol && relocation->place % sizeof(uintptr_t) == 0)
        plan_slot(plan, relocation->place, relocation->symbol);
    return true;
}

/* From version 2.32 on, glibc's loader looks up the allocator by itself, and keeps the addresses in
 * the data that it then makes read-only. */
static void plan_loader(Plan *plan, const MtTargetFile *file)
{
    MtElfHeaders elf;
    ElfW(Sym) symbol;
    if (mt_dynamic_find(&file->dynamic, "malloc", &symbol) ||
        !mt_target_read_headers(plan->target, file->header, &elf))
        return;
    const MtElfTable table = mt_elf_headers_table(&elf);
    Elf64_Phdr sealed;
    if (!mt_elf_next_segment(&table, PT_GNU_RELRO, &(unsigned){ 0 }, &sealed))
        return;
    uintptr_t start = (file->dynamic.bias + (uintptr_t)sealed.p_vaddr) & -sizeof start;
    for (size_t at = 0; at < sealed.p_memsz && at < MAX_SEALED_BYTES; at += sizeof start)
        plan_slot(plan, start + at, 0);
}

bool mt_redirections_plan(MtTarget *target, const MtRedirections *redirections,
                          MtDirection direction, MtWordChanges *out)
{
    Plan plan = { target, redirections, direction, .changes = out };
    out->count = 0;
    for (uint32_t i = 0; i < redirections->count; i++)
        plan_definition(&plan, &redirections->items[i]);
    plan_definition(&plan, &redirections->finish);
    for (uint32_t i = 0; i < target->files.count; i++) {
        const MtTargetFile *file = &target->files.items[i];
        plan.file = &file->dynamic;
        /* Only a file that is being unloaded cannot be read. */
        mt_dynamic_visit_relocations(plan.file, plan_relocation, &plan);
        if (file->header == target->loader_header)
            plan_loader(&plan, file);
    }
    if (!mt_target_is_in_time(target))
        return false;
    return !plan.lacks_room || mt_target_fail(target, "the collector has no room for the changes");
}

bool mt_word_changes_make(MtTarget *target, const MtWordChanges *changes, uintptr_t bias)
{
    for (uint32_t i = 0; i < changes->count; i++) {
        const MtWordChange *change = &changes->items[i];
        uintptr_t word;
        if (!mt_memory_read(&target->memory, change->address, &word, sizeof word) ||
            word != change->from)
            continue;
        word = change->to + bias;
        if (!mt_memory_write(&target->memory, change->address, &word, sizeof word))
            return mt_target_fail(target, "the kernel does not let its tables be written");
    }
    return true;
}
