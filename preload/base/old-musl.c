#include "preload/base/old-musl.h"

#include "preload/base/loaded-elf.h"
#include "preload/base/lookup.h"
#include "preload/base/next.h"

#include "preload/base/attachment.h"
#include <errno.h>
#include <string.h>

/* What lies before a block. On the heap, these are the sizes of the chunk before and of its own,
 * both with IN_USE. For a mapped block, they are the distances to the mapping's start and end. */
typedef struct {
    size_t before;
    size_t own;
} Header;

enum { IN_USE = 1, USUAL_ALIGNMENT = 4 * sizeof(size_t), SMALL_BYTES = 4096 };

static void *(*musl_aligned_alloc)(size_t, size_t);

/* Returns the rest of the block, as one that musl can free. */
static void *cut_off_front(char *block, size_t bytes)
{
    Header *front = (Header *)block - 1, *rest = (Header *)(block + bytes) - 1;
    const Header whole = *front;
    if (!(whole.own & IN_USE)) {
        *rest = (Header){ whole.before + bytes, whole.own - bytes };
    } else {
        Header *next = (Header *)((char *)front + whole.own - IN_USE);
        *rest = (Header){ bytes | IN_USE, whole.own - bytes };
        next->before = rest->own;
        front->own = rest->before;
        mt_next.free(block);
    }
    return rest + 1;
}

static void *allocate_aligned(size_t alignment, size_t size)
{
    int old_errno = errno;
    char *block = musl_aligned_alloc(alignment, size);
    if (block || errno != ENOMEM || size > SIZE_MAX - alignment)
        return block;
    size_t spare = alignment > USUAL_ALIGNMENT ? alignment - 1 : 0;
    if (!(block = mt_next.malloc(size + spare)))
        return NULL;
    /* musl 1.2.1 looks the same from outside, but has other headers. It does not refuse. */
    void *proof = musl_aligned_alloc(1, 1);
    if (proof) {
        mt_next.free(proof);
        mt_next.free(block);
        errno = ENOMEM;
        return NULL;
    }
    errno = old_errno;
    size_t front_bytes = -(uintptr_t)block & spare;
    return front_bytes ? cut_off_front(block, front_bytes) : block;
}

static int allocate_aligned_for_posix(void **out, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *))
        return EINVAL;
    void *block = allocate_aligned(alignment, size);
    if (!block)
        return errno;
    *out = block;
    return 0;
}

static void *allocate_cleared(size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size)) {
        errno = ENOMEM;
        return NULL;
    }
    size_t *block = mt_next.malloc(size);
    if (!block)
        return NULL;
    /* Reading an untouched page does not make it resident. */
    volatile size_t *word = block;
    for (; size > SMALL_BYTES; size -= sizeof *word, word++) {
        if (*word)
            *word = 0;
    }
    memset((void *)word, 0, size);
    return block;
}

static int find_other_allocator(struct dl_phdr_info *info, size_t info_bytes, void *first_malloc)
{
    (void)info_bytes;
    const MtLoadedElf elf = mt_loaded_elf_from_loader(info);
    return mt_loaded_elf_has_code_at(&elf, (uintptr_t)first_malloc) !=
               mt_loaded_elf_has_code_at(&elf, (uintptr_t)find_other_allocator) ||
           mt_loaded_elf_has_code_at(&elf, (uintptr_t)mt_next.malloc) !=
               mt_loaded_elf_has_code_at(&elf, (uintptr_t)mt_libc.pthread_self);
}

void mt_old_musl_make_up(void)
{
    /* _Fork came with version 1.2.2. musl knows nothing of a shim that has come after its start. */
    if (mt_libc.kind != MT_LIBC_MUSL || mt_is_attached() || musl_aligned_alloc || mt_next._Fork ||
        dl_iterate_phdr(find_other_allocator, mt_lookup(MT_SCOPE_GLOBAL, "malloc")))
        return;
    musl_aligned_alloc = mt_next.aligned_alloc;
    mt_next.aligned_alloc = mt_next.memalign = allocate_aligned;
    mt_next.posix_memalign = allocate_aligned_for_posix;
    mt_next.calloc = allocate_cleared;
}
