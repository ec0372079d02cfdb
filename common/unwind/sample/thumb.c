#include "common/unwind/sample/thumb.h"

enum { WINDOW_WORDS = 8 };

/* Above 0 if a word is more common in ARM code than in Thumb, and below if it is less. */
static int evidence_of_arm(uint32_t word)
{
    switch (word >> 24) {
    case 0xe1 ... 0xe3: /* Unconditional arithmetic, loads and stores. */
    case 0xe5:
        return 4;
    case 0xe6 ... 0xe7: /* Rare in ARM, and Thumb's short branch backwards. */
        return -1;
    case 0x04 ... 0x05: /* The usual ones under "eq" and "ne". */
    case 0x0a:
    case 0x11 ... 0x15:
    case 0x1a:
    case 0xe0:
    case 0xe4:
    case 0xe8 ... 0xef:
    case 0xf4 ... 0xf5: /* Vector transfers and prefetches. */
        return 1;
    default:
        return -2;
    }
}

bool mt_looks_like_thumb(const MtView *code, MtAddress address)
{
    if (address & 3)
        return true;
    int evidence = 0;
    for (int i = -WINDOW_WORDS; i <= WINDOW_WORDS; i++) {
        int weight = WINDOW_WORDS + 1 - (i < 0 ? -i : i);
        evidence += weight * evidence_of_arm(mt_view_u32(code, mt_address_add(address, 4 * i)));
    }
    return evidence < 0;
}
