#include "collector/holders/pins.h"

enum {
    MIN_GAP_BYTES = 128, /* Less is an allocator's header or padding. */
    MAX_SITES = 1024,
    KEPT_SITES = 16,
    LEAST_KEPT_BYTES = 16 << 10,
};

static void end_run(MtPins *pins)
{
    for (unsigned i = 0; pins->run_bytes <= pins->gap_bytes / 2 && i < pins->count; i++) {
        const MtTallyRow row = { .kind = MT_ROW_PIN,
                                 .site = pins->sites[i],
                                 .bytes = pins->gap_bytes / pins->count,
                                 .blocks = 1 };
        if (pins->sums->rows.count < MAX_SITES || row.bytes >= LEAST_KEPT_BYTES ||
            mt_tally_find(pins->sums, &row))
            mt_tally_add(pins->sums, &row);
    }
    pins->gap_bytes = pins->run_bytes = pins->count = 0;
}

void mt_pins_add_block(MtPins *pins, const MtBlock *block)
{
    if (pins->free_bytes >= MIN_GAP_BYTES) {
        end_run(pins);
        pins->gap_bytes = pins->free_bytes;
    }
    pins->free_bytes = 0;
    pins->run_bytes += block->size;
    if (pins->gap_bytes && pins->count < MT_PIN_BLOCKS)
        pins->sites[pins->count++] = mt_birth_site(block->birth);
}

void mt_pins_end_area(MtPins *pins)
{
    end_run(pins);
    pins->free_bytes = 0;
}

void mt_pins_finish(MtPins *pins)
{
    mt_tally_keep_heaviest(pins->sums, KEPT_SITES, LEAST_KEPT_BYTES);
}
