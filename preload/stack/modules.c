#include "preload/stack/modules.h"

#include "common/elf/module-record.h"
#include "common/text.h"
#include "preload/base/arena.h"
#include "preload/base/auxiliary.h"
#include "preload/base/next.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/stack/mapping.h"

enum {
    MAX_MODULES = 1 << 14,
    MAX_HASHED_CODE_BYTES = 256 << 10,
    MISS_SLOTS = 256,
    LOOKUPS_PER_MISS = 1024,
    LONGEST_CALL_BYTES = 16,
};

MtModules mt_modules;

static MtLoadedModule *_Atomic modules;
static _Atomic uint32_t module_count;
static _Atomic unsigned closing_count;
static _Atomic bool loader_frees_are_seen;
static _Atomic bool has_bare_code;

/* Addresses that held no code, so that junk on a stack doesn't cost a search every time. */
static struct {
    _Atomic uintptr_t address;
    _Atomic unsigned lookups_left;
} misses[MISS_SLOTS];

static const MtSegment *code_segment(const MtLoadedModule *module, uintptr_t address)
{
    for (unsigned i = 0; i < module->code.segment_count; i++) {
        const MtSegment *segment = &module->code.segments[i];
        if (segment->executable && address - segment->memory.start < segment->memory.size)
            return segment;
    }
    return NULL;
}

static MtLoadedModule *find_known(uintptr_t address)
{
    MtLoadedModule *module = atomic_load(&modules);
    while (module && (!code_segment(module, address) || atomic_load(&module->retired)))
        module = module->next;
    return module;
}

static MtLoadedModule *new_module(const char *path)
{
    uint32_t id = atomic_load(&module_count) < MAX_MODULES ? ++module_count : 0;
    size_t path_bytes = strlen(path) + 1;
    MtLoadedModule *module = id ? mt_arena_take(sizeof *module + path_bytes) : NULL;
    if (module) {
        module->id = id;
        memcpy(module->path, path, path_bytes);
    }
    return module;
}

static MtLoadedModule *publish(MtLoadedModule *module)
{
    while (!atomic_compare_exchange_weak(&modules, &module->next, module)) {
    }
    return module;
}

static MtLoadedModule *new_file_module(const MtLoadedElf *elf, const char *path)
{
    MtLoadedModule *module = new_module(path);
    if (module) {
        module->elf = *elf;
        module->dynamic = mt_loaded_elf_segment(elf, PT_DYNAMIC);
        mt_loaded_elf_describe(elf, &module->code);
    }
    return module;
}

static uint64_t identify(const MtLoadedElf *elf, const char *path)
{
    uint64_t hash = mt_hash_bytes(elf->bias, path, strlen(path));
    hash = mt_hash_bytes(hash, elf->table.entries, mt_elf_table_bytes(&elf->table));
    MtCursor id = mt_loaded_elf_build_id(elf);
    if (mt_cursor_left(&id))
        return mt_hash_bytes(hash, id.next, mt_cursor_left(&id));
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&elf->table, PT_LOAD, &next, &load);) {
        if ((load.p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        if (load.p_filesz > MAX_HASHED_CODE_BYTES)
            return 0;
        const void *bytes = (const void *)(elf->bias + (uintptr_t)load.p_vaddr);
        hash = mt_hash_bytes(hash, bytes, (size_t)load.p_filesz);
    }
    return hash;
}

static MtLoadedModule *revive(uint64_t identity)
{
    MtLoadedModule *module = identity ? atomic_load(&modules) : NULL;
    while (module && module->identity != identity)
        module = module->next;
    if (module)
        atomic_store(&module->retired, false);
    return module;
}

static MtLoadedModule *add_file(const MtLoadedElf *elf, const char *path)
{
    uint64_t identity = identify(elf, path);
    MtLoadedModule *module = revive(identity);
    if (module || !(module = new_file_module(elf, path)))
        return module;
    module->identity = identity;
    return publish(module);
}

/* A trampoline page or generated code. Only the pages around `address` are known to be in use. */
static MtLoadedModule *add_bare_code(const MtMapping *mapping, uintptr_t address)
{
    uintptr_t start = (address - LONGEST_CALL_BYTES) & -mt_page_bytes;
    uintptr_t end = (address & -mt_page_bytes) + mt_page_bytes;
    if (start < mapping->start)
        start = (uintptr_t)mapping->start;
    uint64_t identity = mt_hash_bytes(start, &end, sizeof end);
    MtLoadedModule *module = revive(identity);
    if (module || !(module = new_module("")))
        return module;
    module->id = 0;
    module->identity = identity;
    module->code.segment_count = 1;
    module->code.segments[0] = (MtSegment){ { start, end - start, (const uint8_t *)start }, true };
    atomic_store(&has_bare_code, true);
    return publish(module);
}

static MT_NOINLINE MtLoadedModule *discover(MtWorkspace *workspace, uintptr_t address)
{
    __typeof__(*misses) *miss = &misses[(address >> 2 ^ address >> 10) % MISS_SLOTS];
    if (address < mt_page_bytes || (miss->address == address && miss->lookups_left-- > 0))
        return NULL;
    const MtMapping *mapping = mt_mapping_find(workspace, address, mt_modules.unloads);
    if (!mapping)
        return NULL;
    /* qemu-user can show code as a part of the read-only mapping in front of it. */
    bool is_in_header = address >= mapping->header_start && address < mapping->header_end;
    MtLoadedElf elf;
    if ((mapping->end || is_in_header) && mt_loaded_elf_from_mapping(mapping, address, &elf))
        return add_file(&elf, mapping->path);
    if (!mapping->end) {
        miss->address = address;
        miss->lookups_left = LOOKUPS_PER_MISS;
        return NULL;
    }
    return add_bare_code(mapping, address);
}

const MtModule *mt_modules_find(void *workspace, MtAddress address, bool likely)
{
    MtLoadedModule *module = find_known(address);
    if (!module && likely)
        module = discover(workspace, address);
    /* A scan of the stack also finds stale addresses, whose code may be being unloaded. */
    if (module && !likely && !module->permanent && (!module->id || atomic_load(&closing_count)))
        return NULL;
    /* A guess must not land in the shim. Its frames are left out of stacks, and the fact that there
     * was a guess would be lost with them. */
    if (!likely && mt_code_range_has(&mt_modules.shim, (const void *)address))
        return NULL;
    return module ? &module->code : NULL;
}

static MtCodeRange range_around(const void *address)
{
    const MtLoadedModule *module = find_known((uintptr_t)address);
    const MtSegment *segment = module ? code_segment(module, (uintptr_t)address) : NULL;
    return segment ? (MtCodeRange){ segment->memory.start, segment->memory.size }
                   : (MtCodeRange){ 0 };
}

static int add_initial(struct dl_phdr_info *info, size_t info_bytes, void *executable)
{
    (void)info_bytes;
    static char path[MT_PATH_BYTES];
    MtWriter text = mt_writer(path, sizeof path);
    MtLoadedElf elf = mt_loaded_elf_from_loader(info);
    uintptr_t vdso = mt_auxiliary_value(AT_SYSINFO_EHDR);
    if (vdso && (uintptr_t)elf.table.entries - vdso < mt_page_bytes)
        mt_text_add(&text, "[vdso]");
    else
        mt_text_add_absolute(&text, module_count ? info->dlpi_name : executable);

    MtLoadedModule *module = new_file_module(&elf, path);
    if (!module)
        return 1;
    module->permanent = true;
    publish(module);
    if (elf.bias && elf.bias == mt_auxiliary_value(AT_BASE) &&
        !code_segment(module, (uintptr_t)mt_next.strdup))
        mt_modules.loader = range_around((const void *)module->code.entry);
    return 0;
}

/* Before glibc 2.34, -lmcheck or the program can put its own allocator behind malloc at any time,
 * and the blocks' headers are then not glibc's. Such hooks unset themselves while they run. */
static size_t usable_size_unless_hooked(void *block, size_t otherwise)
{
    if (*mt_libc.__free_hook)
        atomic_store_explicit(&mt_modules.glibc_hook, NULL, memory_order_relaxed);
    return atomic_load_explicit(&mt_modules.glibc_hook, memory_order_relaxed)
               ? mt_libc.malloc_usable_size(block)
               : otherwise;
}

void mt_modules_start(const char *executable)
{
    dl_iterate_phdr(add_initial, (void *)executable);
    const MtLoadedModule *shim = find_known((uintptr_t)mt_modules_start);
    mt_modules.shim_path = shim ? shim->path : "";
#if MT_IS_LINKED_IN
    extern MT_HIDDEN const char mt_code_start[], mt_code_end[];
    mt_modules.shim = (MtCodeRange){ (uintptr_t)mt_code_start,
                                     (uintptr_t)mt_code_end - (uintptr_t)mt_code_start };
#else
    mt_modules.shim = range_around(mt_modules_start);
#endif
    MtCodeRange allocator = range_around(mt_next.malloc);
    if (!mt_code_range_has(&allocator, mt_next._exit))
        mt_modules.allocator = allocator;
    if (mt_code_range_has(&allocator, mt_libc.malloc_usable_size))
        mt_modules.usable_size = (void *)mt_libc.malloc_usable_size;
    if (mt_modules.usable_size && mt_libc.kind == MT_LIBC_GLIBC && !mt_modules.allocator.size) {
        static void *const no_hook;
        mt_modules.glibc_hook = mt_libc.__free_hook ? mt_libc.__free_hook : &no_hook;
        if (mt_libc.__free_hook)
            mt_modules.usable_size = usable_size_unless_hooked;
    }
    mt_modules.realloc_calls_no_hook = mt_libc.kind == MT_LIBC_GLIBC &&
                                       !mt_modules.allocator.size &&
                                       mt_code_range_has(&allocator, mt_next.realloc);
}

MtLoadedModule *mt_modules_latest(void)
{
    return atomic_load(&modules);
}

bool mt_modules_announce(MtLoadedModule *module, unsigned thread, uint32_t serial)
{
    /* The acquire pairs with the store below, so what we send next follows the announcement. */
    if (!module->id || atomic_load_explicit(&module->announced_as, memory_order_acquire) == serial)
        return true;
    MtWorkspace *workspace = mt_workspace_borrow();
    if (!workspace)
        return false;
    MtWriter blob = mt_writer(workspace->buffer, sizeof workspace->buffer);
    mt_elf_write_module_record(&blob, module->path, mt_loaded_elf_build_id(&module->elf),
                               &module->elf.table);
    bool sent = true;
    for (size_t at = 0; sent && at < blob.size; at += MT_MESSAGE_TEXT_BYTES)
        sent = mt_send_text(MT_MESSAGE_BLOB, thread, at, &blob.data[at], blob.size - at);
    mt_workspace_return(workspace);
    if (!sent || !mt_send(MT_MESSAGE_MODULE, thread, module->id, 0, module->elf.bias, blob.size))
        return false;
    atomic_store_explicit(&module->announced_as, serial, memory_order_release);
    return true;
}

static void retire(MtLoadedModule *module)
{
    if (!atomic_exchange(&module->retired, true))
        mt_modules.unloads++;
}

void mt_modules_loader_frees(const void *block)
{
    /* uClibc's loader frees some blocks, but leaves the link_map to libc. */
    if (mt_libc.kind != MT_LIBC_GLIBC)
        return;
    atomic_store_explicit(&loader_frees_are_seen, true, memory_order_relaxed);
    /* The loader still holds its lock, so nothing else can have been loaded in that place. Any
     * other block may be shorter than the words read here, but they are on its page. */
    const struct link_map *map = block;
    size_t needed = offsetof(struct link_map, l_next);
    if (mt_page_bytes - ((uintptr_t)block & (mt_page_bytes - 1)) < needed &&
        !mt_is_readable((uintptr_t)block + needed - 1))
        return;
    for (MtLoadedModule *module = atomic_load(&modules); module; module = module->next) {
        if (module->id && module->elf.bias == map->l_addr &&
            module->dynamic == (uintptr_t)map->l_ld)
            retire(module);
    }
}

void mt_modules_before_dlclose(void)
{
    closing_count++;
    mt_workspace_await_others();
}

void mt_modules_doubt_later_ones(void)
{
    for (MtLoadedModule *module = atomic_load(&modules); module; module = module->next) {
        if (!module->permanent)
            retire(module);
    }
}

void mt_modules_after_dlclose(void)
{
    if (mt_modules.loader.size && !atomic_load(&loader_frees_are_seen))
        mt_modules_doubt_later_ones();
    if (closing_count)
        closing_count--;
}

void mt_modules_after_munmap(uintptr_t start, size_t size)
{
    if (!atomic_load_explicit(&has_bare_code, memory_order_relaxed))
        return;
    for (MtLoadedModule *module = atomic_load(&modules); module; module = module->next) {
        const MtSpan *code = &module->code.segments[0].memory;
        if (!module->id && code->start < start + size && start < code->start + code->size)
            retire(module);
    }
}

void mt_modules_after_fork(void)
{
    closing_count = 0;
}
