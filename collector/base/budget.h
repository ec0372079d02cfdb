/* Everything that grows with what programs do is counted against one budget, so that nothing a
 * program writes to its ring can make the collector grow without bound. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nothing is given past the limit. The target is lower: past it, the collector keeps less, so that
 * it never has to refuse what it cannot do without. It is three quarters of the limit, or what the
 * device can spare if that is less. */
void mt_budget_set_limit(size_t bytes);
void mt_budget_set_spare(size_t bytes);
size_t mt_budget_limit(void);
size_t mt_budget_target(void);
size_t mt_budget_used(void);

/* Whether it is the device, and not the limit, that sets the target. */
bool mt_budget_is_squeezed(void);

/* Whether anything has been refused since the last call. */
bool mt_budget_take_refusal(void);

/* A scan borrows memory for a moment, under a limit of its own. While the loan is set aside, as for
 * reading rings, the budget is what it would be without the scan. */
void mt_budget_begin_loan(size_t limit);
void mt_budget_set_loan_aside(void);
void mt_budget_resume_loan(void);
void mt_budget_end_loan(void);

/* For memory that is obtained elsewhere. */
bool mt_budget_charge(size_t bytes);
void mt_budget_refund(size_t bytes);

/* Returns zeroed memory, or NULL past the limit. */
void *mt_budget_take(size_t bytes);
void mt_budget_give_back(void *memory, size_t bytes); /* Accepts NULL. */

/* Returns the memory, which may have moved, or NULL with nothing changed. What it gains is zero.
 * `bytes` is not 0. */
void *mt_budget_resize(void *memory, size_t old_bytes, size_t bytes);

/* Leaves large memory out of forked children, which must only give it back. Otherwise each page
 * that is written while a child lives would be copied. */
void mt_budget_keep_from_children(void *memory, size_t bytes);

/* Returns to the system what libc has kept of the memory that was given back. */
void mt_budget_trim(void);

/* A growing array. Items that have never been written are zero. */
#define MT_ARRAY(Type)                                 \
    struct {                                           \
        Type *items; /* NOLINT(*-macro-parentheses) */ \
        uint32_t count;                                \
        uint32_t capacity;                             \
    }

/* Makes room for `wanted` items, which may move them. Returns false past the limit. */
#define mt_array_reserve(array, wanted) \
    ((wanted) <= (array)->capacity ||   \
     mt_budget_grow(&(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* Returns the new last item, or NULL. */
#define mt_array_push(array) \
    (mt_array_reserve(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

#define mt_array_clear(array)                                                                 \
    (mt_budget_give_back((array)->items, (size_t)(array)->capacity * sizeof *(array)->items), \
     (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Gives back the room that no item uses. */
#define mt_array_shrink(array) \
    mt_budget_shrink(&(array)->items, &(array)->capacity, (array)->count, sizeof *(array)->items)

void mt_budget_shrink(void *items_pointer, uint32_t *capacity, uint32_t count, size_t item_bytes);
bool mt_budget_grow(void *items_pointer, uint32_t *capacity, uint32_t wanted, size_t item_bytes);
