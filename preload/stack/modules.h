/* The table of loaded code. It is append-only and read without a lock.
 *
 * The loader is asked only once, at start-up. A module that comes later is added when one of its
 * addresses turns up on a stack, which is also when it cannot be unloaded under us. */
#pragma once

#include "preload/base/loaded-elf.h"
#include "preload/base/workspace.h"

typedef struct MtLoadedModule {
    MtModule code;
    /* Unloaded. Its frames stay, and are valid again if the same file returns to the same place. */
    _Atomic bool retired;
    bool permanent;
    uint32_t id; /* 0 for code outside any file. */
    _Atomic uint32_t announced_as;
    struct MtLoadedModule *next;
    MtLoadedElf elf;
    uintptr_t dynamic;
    uint64_t identity; /* 0 if it could not be told from a rebuilt copy. */
    char path[];
} MtLoadedModule;

typedef struct {
    uintptr_t start;
    uintptr_t size;
} MtCodeRange;

typedef struct {
    MtCodeRange shim;
    MtCodeRange loader;         /* Empty where the loader is libc itself. */
    MtCodeRange allocator;      /* Empty where the allocator is libc's. */
    bool realloc_calls_no_hook; /* It is glibc's, which calls no hook. */
    const char *shim_path;
    _Atomic uint32_t unloads; /* Remembered stacks are good while this stands still. */
} MtModules;

extern MT_HIDDEN MtModules mt_modules;

MT_INLINE bool mt_code_range_has(const MtCodeRange *range, const void *address)
{
    return (uintptr_t)address - range->start < range->size;
}

/* Most programs never unload anything, which spares the walk a load that it would wait for. */
MT_INLINE bool mt_module_is_retired(MtLoadedModule *module)
{
    return MT_UNLIKELY(atomic_load_explicit(&mt_modules.unloads, memory_order_relaxed)) &&
           atomic_load_explicit(&module->retired, memory_order_relaxed);
}

void mt_modules_start(const char *executable);

/* MtUnwinder's find_module; the context is an MtWorkspace. The result is an MtLoadedModule. */
const MtModule *mt_modules_find(void *workspace, MtAddress address, bool likely);

/* Makes sure that the collector knows a module which is on the calling thread's stack. */
bool mt_modules_announce(MtLoadedModule *module, unsigned thread);

/* Call with each block that the loader frees: its record of a module goes last. */
void mt_modules_loader_frees(const void *block);

void mt_modules_before_dlclose(void);
void mt_modules_after_dlclose(void);
void mt_modules_after_munmap(uintptr_t start, size_t size);
void mt_modules_after_fork(void);
