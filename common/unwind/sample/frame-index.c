#include "common/unwind/sample/frame-index.h"

#include "common/unwind/eh-frame.h"

#include <stdlib.h>

static bool open_fde(const MtFrameIndex *self, const MtArch *arch, MtAddress fde, MtCfiWork *work)
{
    MtModule module = { .segments = { { .memory = self->section } }, .segment_count = 1 };
    return mt_fde_open(arch, &module, fde, self->is_debug, work);
}

/* Counts the functions, and lists at most `room` of them if there is an `out`. */
static size_t list_functions(const MtFrameIndex *self, const MtArch *arch, MtCfiWork *work,
                             size_t room, MtIndexedFunction *out)
{
    MtView view = { .span = self->section, .big_endian = arch->big_endian };
    size_t count = 0;
    for (size_t offset = 0; count < room && view.span.size - offset >= 4;) {
        MtAddress entry = view.span.start + offset;
        uint32_t length = mt_view_u32(&view, entry);
        offset += 4;
        if (length > view.span.size - offset)
            break;
        offset += length;
        /* The linker leaves the descriptions of discarded functions at 0. */
        if (!open_fde(self, arch, entry, work) || work->location <= 1 || !work->function_bytes)
            continue;
        if (out)
            out[count] = (MtIndexedFunction){ work->location, entry };
        count++;
    }
    return count;
}

static int compare_starts(const void *a, const void *b)
{
    const MtIndexedFunction *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static void build(MtFrameIndex *self, const MtArch *arch, MtCfiWork *work)
{
    self->is_built = true;
    self->count = 0;
    size_t count = list_functions(self, arch, work, MT_MAX_INDEXED_FUNCTIONS, NULL);
    self->functions = count ? malloc(count * sizeof *self->functions) : NULL;
    if (!self->functions)
        return;
    self->count = list_functions(self, arch, work, count, self->functions);
    qsort(self->functions, self->count, sizeof *self->functions, compare_starts);
}

bool mt_frame_index_open(MtFrameIndex *self, const MtArch *arch, const MtRegisters *frame,
                         MtCfiWork *work)
{
    if (!self->is_built)
        build(self, arch, work);
    MtAddress address = mt_fde_key(arch, frame);
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && open_fde(self, arch, self->functions[low - 1].fde, work);
}

void mt_frame_index_clear(MtFrameIndex *self)
{
    free(self->functions);
    *self = (MtFrameIndex){ 0 };
}
