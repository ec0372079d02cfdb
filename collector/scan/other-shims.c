#include "collector/scan/other-shims.h"

enum { PIECE_BYTES = 4096, MAX_DATA_BYTES = 1 << 20 };

static bool holds(MtRange range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static void add_range(MtLandmarks *ours, uint64_t start, uint64_t end)
{
    uint32_t index = ours->own_count++;
    if (index < MT_MAX_OWN_RANGES)
        ours->own[index] = (MtRange){ start, end };
}

/* The heap that a shim has lent to libc can point to the program's blocks. */
static void add_all_but_lent(MtLandmarks *ours, MtRange range, MtRange lent)
{
    if (holds(range, lent.start)) {
        add_range(ours, range.start, lent.start);
        range.start = lent.end;
    }
    add_range(ours, range.start, range.end);
}

/* They begin with their own address, and so do empty lists. A shim that has started also knows the
 * main stack, and one that was attached lists the memory that it lies in. */
static bool read_landmarks_at(MtAccess *access, uintptr_t address, MtLandmarks *out)
{
    return mt_access_read(access, address, out, sizeof *out, true) &&
           (out->main_stack == access->landmarks.main_stack ||
            (out->own_count && holds(out->own[0], address)));
}

static bool find_landmarks(MtAccess *access, uintptr_t start, uintptr_t end, MtLandmarks *out)
{
    uint64_t words[PIECE_BYTES / sizeof(uint64_t)];
    end = end - start > MAX_DATA_BYTES ? start + MAX_DATA_BYTES : end;
    for (uintptr_t piece = start / PIECE_BYTES * PIECE_BYTES; piece < end; piece += PIECE_BYTES) {
        if (!mt_access_read(access, piece, words, sizeof words, true))
            continue;
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            uintptr_t address = piece + i * sizeof *words;
            if (words[i] == address && read_landmarks_at(access, address, out))
                return true;
        }
    }
    return false;
}

static void look_in(MtAccess *access, uintptr_t start, uintptr_t end)
{
    MtLandmarks *ours = &access->landmarks;
    MtLandmarks theirs;
    bool is_known;
    mt_access_measure_stretch(access, start, 1, &is_known);
    if (is_known || access->other_shim_count == MT_MAX_OTHER_SHIMS ||
        !find_landmarks(access, start, end, &theirs) || theirs.self == ours->self)
        return;
    const MtRange lent = access->other_lent_heaps[access->other_shim_count++] =
        theirs.bootstrap_heap;
    if (!holds(theirs.own[0], theirs.self))
        add_all_but_lent(ours, (MtRange){ start, end }, lent);
    for (uint32_t i = 0; i < theirs.own_count && i < MT_MAX_OWN_RANGES; i++)
        add_all_but_lent(ours, theirs.own[i], lent);
}

/* Attaching puts a shim's code and then its data in anonymous memory. */
static bool starts_attached_shim(MtAccess *access, const MtArea *code)
{
    char magic[SELFMAG];
    return code->executable && !code->writable && !code->file && code[1].start == code->end &&
           code[1].writable && !code[1].file &&
           mt_access_read(access, code->start, magic, sizeof magic, true) &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

void mt_other_shims_find(const MtLayout *layout, MtAccess *access)
{
    for (uint32_t i = 0; i < layout->segments.count; i++) {
        const MtDataSegment *segment = &layout->segments.items[i];
        const MtArea *area = mt_layout_area_at(layout, segment->start);
        if (area && area->is_shim)
            look_in(access, segment->start, segment->end);
    }
    for (uint32_t i = 1; i < layout->areas.count; i++) {
        const MtArea *area = &layout->areas.items[i];
        if (starts_attached_shim(access, area - 1))
            look_in(access, area->start, area->end);
    }
}
