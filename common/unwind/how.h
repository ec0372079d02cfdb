/* What the stream format calls each MtSource. */
#pragma once

#include "common/format.h"
#include "common/unwind/unwind.h"

static inline MtHow mt_how_of(unsigned source)
{
    switch (source) {
    case MT_SOURCE_CODE:
        return MT_HOW_CODE;
    case MT_SOURCE_FRAME_POINTER:
        return MT_HOW_FRAME_POINTER;
    case MT_SOURCE_SCAN:
        return MT_HOW_SCAN;
    default:
        return MT_HOW_TABLE;
    }
}
