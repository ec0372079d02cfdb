#include "collector/base/budget.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* From this size on memory is mapped directly: it grows without a copy, costs nothing until it is
 * touched, and goes back to the system when freed. */
enum { MAPPED_FROM_BYTES = 64 << 10, HUGE_FROM_BYTES = 2 << 20 };

static size_t limit_bytes = SIZE_MAX;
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

static void advise(void *memory, size_t bytes)
{
    /* Not on a 32-bit device, where the rounding would cost more than the time is worth. */
    if (sizeof(void *) == 8 && bytes >= HUGE_FROM_BYTES)
        madvise(memory, bytes, MADV_HUGEPAGE);
}

static void *obtain(size_t bytes)
{
    if (bytes < MAPPED_FROM_BYTES)
        return calloc(1, bytes ? bytes : 1);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    advise(memory, bytes);
    return memory;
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

void mt_budget_give_back(void *memory, size_t bytes)
{
    if (!memory)
        return;
    mt_budget_refund(bytes);
    if (bytes < MAPPED_FROM_BYTES)
        free(memory);
    else
        munmap(memory, bytes);
}

static void *enlarge(void *memory, size_t old_bytes, size_t bytes)
{
    if (old_bytes < MAPPED_FROM_BYTES) {
        void *larger = mt_budget_take(bytes);
        if (larger && memory) {
            memcpy(larger, memory, old_bytes);
            mt_budget_give_back(memory, old_bytes);
        }
        return larger;
    }
    if (!mt_budget_charge(bytes - old_bytes))
        return NULL;
    void *larger = mremap(memory, old_bytes, bytes, MREMAP_MAYMOVE);
    if (larger == MAP_FAILED) {
        mt_budget_refund(bytes - old_bytes);
        return NULL;
    }
    advise(larger, bytes);
    return larger;
}

bool mt_budget_grow(void *items_pointer, uint32_t *capacity, uint32_t wanted, size_t item_bytes)
{
    uint64_t count = (uint64_t)*capacity + *capacity / 2 + 4;
    if (count < wanted)
        count = wanted;
    if (count > UINT32_MAX || count > SIZE_MAX / item_bytes)
        return false;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = enlarge(items, *capacity * item_bytes, (size_t)count * item_bytes);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (uint32_t)count;
    return true;
}
