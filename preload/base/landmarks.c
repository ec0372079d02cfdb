#include "preload/base/landmarks.h"

MtLandmarks mt_landmarks;

void mt_landmarks_add_own(const void *memory, size_t size)
{
    uint32_t index = mt_landmarks.own_count++;
    if (index < MT_MAX_OWN_RANGES)
        mt_landmarks.own[index] =
            (MtRange){ (uintptr_t)memory, (uint64_t)(uintptr_t)memory + size };
}
