/* The table of modules: the ELF files and other code loaded in this process. Entries are only ever
 * added, so it is read without a lock.
 *
 * The loader is asked for its list only once, at start-up. A module that is loaded later is added
 * when one of its addresses is found on a stack. Its code is in use then, so it cannot be unloaded
 * while we read it. */
#pragma once

#include "preload/base/loaded-elf.h"
#include "preload/base/workspace.h"

typedef struct MtLoadedModule {
    MtModule code;
    /* Unloaded. Its frames stay, and are valid again if the same file returns to the same place. */
    _Atomic bool retired;
    bool permanent;                /* It was loaded at start-up. */
    uint32_t id;                   /* 0 for code outside any file. */
    _Atomic uint32_t announced_as; /* The mt_channel.serial that it was last sent under. */
    struct MtLoadedModule *next;
    MtLoadedElf elf;
    uintptr_t dynamic;
    /* A hash that recognises the file if it is loaded again; 0 if there is none. */
    uint64_t identity;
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
    bool realloc_calls_no_hook; /* True of glibc's realloc. */
    /* malloc_usable_size, or NULL if it does not come with malloc and would misread a block. It
     * returns `otherwise` if that comes about later. */
    size_t (*usable_size)(void *block, size_t otherwise);
    /* NULL unless the allocator is glibc's own. It still is while this points to NULL. */
    void *const *_Atomic glibc_hook;
    const char *shim_path;
    /* Counts unloaded modules. Cached stacks are valid only until it changes. */
    _Atomic uint32_t unloads;
} MtModules;

extern MT_HIDDEN MtModules mt_modules;

MT_INLINE bool mt_code_range_has(const MtCodeRange *range, const void *address)
{
    return (uintptr_t)address - range->start < range->size;
}

/* Most programs never unload anything. Testing that first saves the walk a read of each module. */
MT_INLINE bool mt_module_is_retired(MtLoadedModule *module)
{
    return MT_UNLIKELY(atomic_load_explicit(&mt_modules.unloads, memory_order_relaxed)) &&
           atomic_load_explicit(&module->retired, memory_order_relaxed);
}

void mt_modules_start(const char *executable);

/* The module that was added last. `next` leads through the others to the executable. */
MtLoadedModule *mt_modules_latest(void);

/* MtUnwinder's find_module; the context is an MtWorkspace. The result is an MtLoadedModule. */
const MtModule *mt_modules_find(void *workspace, MtAddress address, bool likely);

/* Makes sure that the collector knows a module which is on the calling thread's stack. `serial` is
 * the mt_channel.serial under which that thread was announced. */
bool mt_modules_announce(MtLoadedModule *module, unsigned thread, uint32_t serial);

/* Call it with each block that the loader frees. The last block of an unloaded module is its
 * link_map, and that is how an unload is noticed. */
void mt_modules_loader_frees(const void *block);

/* For when any module may have been unloaded unseen. Those that are still there are found again. */
void mt_modules_doubt_later_ones(void);

void mt_modules_before_dlclose(void);
void mt_modules_after_dlclose(void);
void mt_modules_after_munmap(uintptr_t start, size_t size);
void mt_modules_after_fork(void);
