#include "common/unwind/sample/thumb.h"

enum { WINDOW_WORDS = 8 };

/* Above 0 if a word is more common in ARM code than in Thumb, and below if it is less. */
static int evidence_of_arm(uint32_t word)
{
    return word >> 28 == 0xe ? 2 : -1;
}

bool mt_looks_like_thumb(const MtImage *code, MtAddress address)
{
    if (address & 3)
        return true;
    int evidence = 0;
    for (int i = -WINDOW_WORDS; i <= WINDOW_WORDS; i++) {
        int weight = WINDOW_WORDS + 1 - (i < 0 ? -i : i);
        evidence += weight * evidence_of_arm(mt_image_u32(code, mt_address_add(address, 4 * i)));
    }
    return evidence < 0;
}
