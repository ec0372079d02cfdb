#include "preload/base/lookup.h"

#include "preload/base/libc.h"
#include "preload/base/symbols.h"

#include "preload/base/attachment.h"
#include <string.h>

typedef void *__attribute__((may_alias)) AnyPointer;

typedef struct {
    MtScope scope;
    const char *names;
    bool is_list;
    AnyPointer *pointers;
    unsigned file_count;
    bool is_past_shim;
} Search;

/* The first search comes before any dlopen, since that allocates. */
static unsigned initial_file_count;

static int search_file(struct dl_phdr_info *info, size_t info_bytes, void *data)
{
    (void)info_bytes;
    Search *search = data;
    const MtLoadedElf elf = mt_loaded_elf_from_loader(info);
    bool is_later = ++search->file_count > initial_file_count && initial_file_count;
    if (is_later != (search->scope == MT_SCOPE_LATER))
        return 0;
    if (search->scope == MT_SCOPE_NEXT && !search->is_past_shim) {
        search->is_past_shim = mt_loaded_elf_has_code_at(&elf, (uintptr_t)search_file);
        return 0;
    }
    MtSymbols symbols;
    mt_symbols_open(&elf, &symbols);
    const char *name = search->names;
    AnyPointer *pointer = search->pointers;
    do {
        void *found = *pointer ? NULL : mt_symbols_resolve(&symbols, name);
        if (found)
            *pointer = mt_attachment_real(found);
        pointer++;
        name += strlen(name) + 1;
    } while (search->is_list && *name);
    return 0;
}

static void search_files(MtScope scope, const char *names, bool is_list, void *pointers)
{
    Search search = { .scope = scope, .names = names, .is_list = is_list, .pointers = pointers };
    if (dl_iterate_phdr)
        dl_iterate_phdr(search_file, &search);
    if (!initial_file_count)
        initial_file_count = search.file_count;
}

void mt_lookup_all(MtScope scope, const char *names, void *pointers)
{
    search_files(scope, names, true, pointers);
}

void *mt_lookup(MtScope scope, const char *name)
{
    void *found = NULL;
    search_files(scope, name, false, &found);
    return found;
}

bool mt_lookup_loader(MtLoader *out)
{
    *out = (MtLoader){ 0 };
    mt_lookup_all(MT_SCOPE_GLOBAL, "dlopen\0dlsym\0dlerror\0dladdr\0", out);
    /* An old glibc has these even if the program is not linked with libdl. */
    mt_lookup_all(MT_SCOPE_GLOBAL, "__libc_dlopen_mode\0__libc_dlsym\0", out);
    return out->dlopen && out->dlsym;
}
