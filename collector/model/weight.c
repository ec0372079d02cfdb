#include "collector/model/weight.h"

/* Fixed point, since libm is not libc and many devices have no FPU. */
enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS, CERTAIN_FROM_GAPS = 8 };

static uint64_t work_out(uint64_t bytes, uint64_t gap)
{
    /* The series needs x = bytes / gap <= 1, and w(2x) = w(x)^2 / (2 w(x) - 1). */
    unsigned halvings = 0;
    for (; bytes > gap; halvings++)
        gap *= 2;
    uint64_t x = bytes * ONE / gap;
    uint64_t weight = gap * ONE / bytes + ONE / 2 + x / 12 - x * x * x / ONE / ONE / 720;
    while (halvings--)
        weight = weight * weight / (2 * weight - ONE);
    return (weight * MT_WEIGHT_ONE + ONE / 2) / ONE;
}

uint64_t mt_weight(size_t size, uint32_t mean_gap_bytes)
{
    if (size / CERTAIN_FROM_GAPS >= mean_gap_bytes)
        return MT_WEIGHT_ONE;
    /* The divisions are slow on a device, and sizes repeat. */
    static struct {
        size_t size;
        uint32_t gap;
        uint64_t weight;
    } recent[256];
    size_t slot = ((uint32_t)size + mean_gap_bytes) * 0x9e3779b1U >> 24;
    if (recent[slot].size != size || recent[slot].gap != mean_gap_bytes) {
        recent[slot].size = size;
        recent[slot].gap = mean_gap_bytes;
        recent[slot].weight = work_out((uint64_t)size + 1, mean_gap_bytes);
    }
    return recent[slot].weight;
}
