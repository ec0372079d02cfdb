#include "collector/heap/steps.h"

/* The position of the first that ends after `address`. */
static uint32_t find_span(const MtSpans *spans, uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = spans->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (spans->items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const MtSpan *mt_spans_find(const MtSpans *spans, uintptr_t address)
{
    uint32_t position = find_span(spans, address);
    return position < spans->count && spans->items[position].start <= address
               ? &spans->items[position]
               : NULL;
}

bool mt_spans_add(MtSpans *spans, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return true;
    if (!mt_array_reserve(spans, spans->count + 1))
        return false;
    MtSpan *all = spans->items;
    const uint32_t first = find_span(spans, start ? start - 1 : 0);
    uint32_t next = first;
    for (; next < spans->count && all[next].start <= end; next++) {
        start = all[next].start < start ? all[next].start : start;
        end = all[next].end > end ? all[next].end : end;
    }
    if (next != first + 1)
        memmove(&all[first + 1], &all[next], (spans->count - next) * sizeof *all);
    spans->count += first + 1 - next;
    all[first] = (MtSpan){ start, end };
    return true;
}

MtWalkResult mt_heap_walk(MtHeapWalk *walk)
{
    static const MtHeapLayout *const layouts[] = { &mt_heap_glibc, &mt_heap_mallocng,
                                                   &mt_heap_old_musl, NULL };
    walk->regions.count = 0;
    walk->has_stopped = false;
    walk->is_unsettled = walk->manner == MT_WALK_RUNNING;
    walk->state = 0;
    const MtHeapLayout *const *layout = layouts;
    while (*layout && !(*layout)->find(walk))
        layout++;
    walk->layout = *layout;
    MtWalkResult result = *layout ? (*layout)->walk(walk) : MT_WALK_UNKNOWN;
    return walk->has_stopped ? MT_WALK_STOPPED : result;
}

size_t mt_heap_measure(MtHeapWalk *walk, uintptr_t address)
{
    /* If the process has run since, anything can be where the header was. */
    const MtSpan *region = mt_spans_find(&walk->regions, address);
    const size_t size = region ? walk->layout->measure(walk, address) : 0;
    return region && size <= region->end - address ? size : 0;
}

void mt_heap_walk_clear(MtHeapWalk *walk)
{
    mt_array_clear(&walk->data);
    mt_array_clear(&walk->areas);
    mt_array_clear(&walk->regions);
}
