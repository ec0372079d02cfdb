#include "collector/base/budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From this size on memory is mapped directly: it grows without a copy, costs nothing until it is
 * touched, and goes back to the system when freed. */
enum { MAPPED_FROM_BYTES = 64 << 10 };

static size_t limit_bytes = SIZE_MAX;
static size_t spare_bytes = SIZE_MAX;
static size_t used_bytes;
static bool has_refused;

static struct {
    size_t other_limit_bytes; /* Whichever of the two is not in force. */
    size_t others_bytes;
    size_t bytes;
} loan;

void mt_budget_set_limit(size_t bytes)
{
    limit_bytes = bytes;
}

size_t mt_budget_limit(void)
{
    return limit_bytes;
}

void mt_budget_set_spare(size_t bytes)
{
    spare_bytes = bytes;
}

bool mt_budget_is_squeezed(void)
{
    return spare_bytes < limit_bytes / 4 * 3;
}

size_t mt_budget_target(void)
{
    return mt_budget_is_squeezed() ? spare_bytes : limit_bytes / 4 * 3;
}

size_t mt_budget_used(void)
{
    return used_bytes;
}

bool mt_budget_take_refusal(void)
{
    bool refused = has_refused;
    has_refused = false;
    return refused;
}

static void swap_limits(void)
{
    size_t limit = limit_bytes;
    limit_bytes = loan.other_limit_bytes;
    loan.other_limit_bytes = limit;
}

void mt_budget_begin_loan(size_t limit)
{
    loan.other_limit_bytes = limit;
    loan.bytes = 0;
    mt_budget_resume_loan();
}

void mt_budget_set_loan_aside(void)
{
    loan.bytes = used_bytes > loan.others_bytes ? used_bytes - loan.others_bytes : 0;
    used_bytes -= loan.bytes;
    swap_limits();
}

void mt_budget_resume_loan(void)
{
    loan.others_bytes = used_bytes;
    used_bytes += loan.bytes;
    swap_limits();
}

void mt_budget_end_loan(void)
{
    swap_limits();
}

bool mt_budget_charge(size_t bytes)
{
    if (used_bytes > limit_bytes || bytes > limit_bytes - used_bytes) {
        has_refused = true;
        return false;
    }
    used_bytes += bytes;
    return true;
}

void mt_budget_refund(size_t bytes)
{
    used_bytes -= bytes;
}

static void *obtain(size_t bytes)
{
    if (bytes < MAPPED_FROM_BYTES)
        return calloc(1, bytes ? bytes : 1);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *mt_budget_take(size_t bytes)
{
    if (!mt_budget_charge(bytes))
        return NULL;
    void *memory = obtain(bytes);
    if (!memory)
        mt_budget_refund(bytes);
    return memory;
}

static void release(void *memory, size_t bytes)
{
    if (bytes < MAPPED_FROM_BYTES)
        free(memory);
    else
        munmap(memory, bytes);
}

void mt_budget_give_back(void *memory, size_t bytes)
{
    if (!memory)
        return;
    mt_budget_refund(bytes);
    release(memory, bytes);
}

static void *move(void *memory, size_t old_bytes, size_t bytes)
{
    if (old_bytes >= MAPPED_FROM_BYTES && bytes >= MAPPED_FROM_BYTES) {
        uint8_t *moved = mremap(memory, old_bytes, bytes, MREMAP_MAYMOVE);
        /* The rest of the last page stays mapped, and must be zero if it is gained again. */
        if (moved != MAP_FAILED && bytes < old_bytes)
            memset(&moved[bytes], 0, -bytes & ((size_t)getpagesize() - 1));
        return moved == MAP_FAILED ? NULL : moved;
    }
    if (old_bytes < MAPPED_FROM_BYTES && bytes < MAPPED_FROM_BYTES) {
        uint8_t *moved = realloc(memory, bytes);
        if (moved && bytes > old_bytes)
            memset(&moved[old_bytes], 0, bytes - old_bytes);
        return moved;
    }
    void *moved = obtain(bytes);
    if (moved && memory) {
        memcpy(moved, memory, bytes < old_bytes ? bytes : old_bytes);
        release(memory, old_bytes);
    }
    return moved;
}

void *mt_budget_resize(void *memory, size_t old_bytes, size_t bytes)
{
    size_t most_bytes = bytes > old_bytes ? bytes : old_bytes;
    if (bytes == old_bytes)
        return memory;
    if (bytes > old_bytes && !mt_budget_charge(bytes - old_bytes))
        return NULL;
    void *moved = move(memory, old_bytes, bytes);
    mt_budget_refund(most_bytes - (moved ? bytes : old_bytes));
    return moved;
}

void mt_budget_keep_from_children(void *memory, size_t bytes)
{
    if (bytes >= MAPPED_FROM_BYTES)
        madvise(memory, bytes, MADV_DONTFORK);
}

void mt_budget_trim(void)
{
#if defined(__GLIBC__) && !defined(__UCLIBC__)
    malloc_trim(0);
#endif
}

void mt_budget_shrink(void *items_pointer, uint32_t *capacity, uint32_t count, size_t item_bytes)
{
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    void *moved =
        count ? mt_budget_resize(items, *capacity * item_bytes, count * item_bytes) : NULL;
    if (!count)
        mt_budget_give_back(items, *capacity * item_bytes);
    else if (!moved)
        return;
    memcpy(items_pointer, &moved, sizeof moved);
    *capacity = count;
}

bool mt_budget_grow(void *items_pointer, uint32_t *capacity, uint32_t wanted, size_t item_bytes)
{
    uint64_t count = (uint64_t)*capacity + *capacity / 2 + 4;
    /* A leap must not be what makes the collector keep less. */
    if (used_bytes + (count - *capacity) * item_bytes > mt_budget_target() / 4 * 3)
        count = (uint64_t)*capacity + *capacity / 16 + 4;
    if (count < wanted)
        count = wanted;
    if (count > UINT32_MAX || count > SIZE_MAX / item_bytes)
        return false;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = mt_budget_resize(items, *capacity * item_bytes, (size_t)count * item_bytes);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (uint32_t)count;
    return true;
}
