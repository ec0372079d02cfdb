#include "preload/hooks/allocators.h"

#include "common/format.h"
#include "preload/base/imports.h"
#include "preload/base/send.h"
#include "preload/hooks/allocator-calls.h"
#include "preload/hooks/wholesale.h"

#include "preload/base/attachment.h"
#include <string.h>

#define NAME_OF(name, action, arguments) #name "\0"

static struct {
    _Atomic bool has_searched;
    _Atomic uint32_t flags;
    _Atomic uint32_t announced_as;
} allocators;

static bool is_shim(const MtLoadedModule *module)
{
    return mt_loaded_elf_has_code_at(&module->elf, (uintptr_t)mt_allocators_start);
}

static bool is_allocator(const MtSymbols *symbols)
{
    return mt_symbols_find(symbols, "mallocx") || mt_symbols_find(symbols, "je_mallocx") ||
           mt_symbols_find(symbols, "tc_malloc") || mt_symbols_find(symbols, "mi_malloc");
}

/* The shim and the library itself keep the real function. */
static void redirect_importers(const MtLoadedModule *library, const void *real, const void *hook)
{
    for (const MtLoadedModule *module = mt_modules_latest(); module; module = module->next) {
        if (module->permanent && module != library && !is_shim(module))
            mt_imports_redirect(&module->elf, real, hook);
    }
}

/* Returns false if a function is left without its hook. */
static bool hook_library(const MtLoadedModule *library, const MtSymbols *symbols)
{
    mt_wholesale_find_functions(symbols);
    const char *name = MT_ALLOCATOR_FUNCTIONS(NAME_OF);
    for (unsigned i = 0; i < MT_ALLOCATOR_FUNCTION_COUNT; i++, name += strlen(name) + 1) {
        ElfW(Sym) *symbol = mt_symbols_find(symbols, name);
        if (!symbol)
            continue;
        /* A hook serves one library. Only the first with a name is found by an ordinary lookup. */
        if (mt_allocator_functions[i])
            continue;
        mt_allocator_functions[i] = (MtAnyFunction *)(library->elf.bias + symbol->st_value);
        if (!mt_symbols_redirect(symbols, symbol, mt_allocator_hook(i)))
            return false;
        redirect_importers(library, mt_allocator_functions[i], mt_allocator_hook(i));
    }
    return true;
}

/* The module that was loaded at start-up just after `previous`, or first if that is NULL. */
static const MtLoadedModule *loaded_after(const MtLoadedModule *previous)
{
    const MtLoadedModule *module = mt_modules_latest();
    while (module && module->next != previous)
        module = module->next;
    return module && module->permanent ? module : NULL;
}

/* Returns the process's MT_ALLOCATOR_FLAGS. */
static uint32_t hook_libraries(void)
{
    uint32_t flags = mt_modules.realloc_calls_no_hook ? MT_PROCESS_FLAG_GLIBC_MALLOC : 0;
    bool follows_shim = false;
    for (const MtLoadedModule *module = NULL; (module = loaded_after(module));) {
        follows_shim |= is_shim(module);
        MtSymbols symbols;
        mt_symbols_open(&module->elf, &symbols);
        if (!is_allocator(&symbols))
            continue;
        flags &= ~(uint32_t)MT_PROCESS_FLAG_GLIBC_MALLOC;
        /* The executable calls its own functions directly, and a library in front of the shim has
         * its own free. Seeing only some of the calls would invent leaks. In a running process,
         * only the collector can change words so that they can be put back. */
        if (!follows_shim || mt_is_attached() || !hook_library(module, &symbols))
            flags |= MT_PROCESS_FLAG_UNSEEN_BLOCKS;
    }
    return flags;
}

void mt_allocators_start(void)
{
    if (!atomic_exchange(&allocators.has_searched, true))
        allocators.flags = hook_libraries();
    uint32_t flags = allocators.flags;
    if (flags && allocators.announced_as != mt_channel.serial &&
        mt_send(MT_MESSAGE_ALLOCATOR, 0, 0, flags, 0, 0))
        allocators.announced_as = mt_channel.serial;
}
