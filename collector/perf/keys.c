#include "collector/perf/keys.h"

#include "collector/base/budget.h"
#include "collector/base/clock.h"
#include "collector/base/index.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/state.h"
#include "common/record.h"
#include "common/text.h"

enum { MAX_KEYS_OF_EVENT = 4096 };

static uint32_t hash_key(const void *items, uint32_t position)
{
    return ((const MtPerfKey *)items)[position].hash;
}

static uint64_t find_number(MtPerf *perf, const MtPerfField *field, MtCursor bytes)
{
    uint64_t number = mt_perf_field_number(bytes, field->is_signed);
    if (field->form == MT_KEY_KERNEL_ADDRESS)
        return mt_kallsyms_offset(perf, number);
    if (field->form != MT_KEY_BUCKET || !number)
        return number;
    return field->is_signed && number >> 63 ? 0 : 1ULL << (63 - __builtin_clzll(number));
}

static bool add(MtPerf *perf, MtPerfKey key, MtCursor text)
{
    if (perf->keys.all.count + 1 >= MT_PERF_MAX_KEYS ||
        !mt_array_reserve(&perf->keys.all, perf->keys.all.count + 1) ||
        !mt_array_reserve(&perf->keys.texts, perf->keys.texts.count + key.length + 1))
        return false;
    if (key.form == MT_KEY_TEXT) {
        key.number = perf->keys.texts.count;
        memcpy(&perf->keys.texts.items[perf->keys.texts.count], text.next, key.length);
        perf->keys.texts.count += key.length;
    }
    if (key.form == MT_KEY_KERNEL_ADDRESS)
        mt_kallsyms_want(perf, (uint32_t)key.number);
    perf->keys.all.items[perf->keys.all.count++] = key;
    return true;
}

uint32_t mt_perf_key_of(MtPerf *perf, const MtPerfField *field, MtCursor raw, uint32_t *added)
{
    MtCursor bytes = mt_perf_field_bytes(field, raw);
    if (bytes.failed || !mt_index_reserve(&perf->keys.by_value, perf->keys.all.items,
                                          perf->keys.all.count, hash_key))
        return 0;
    bool is_text = field->form == MT_KEY_TEXT;
    MtCursor text = is_text ? mt_perf_field_text(bytes) : mt_cursor("", 0);
    if (mt_cursor_left(&text) > MT_PERF_MAX_KEY_BYTES)
        text = mt_cursor(text.next, MT_PERF_MAX_KEY_BYTES);
    MtPerfKey wanted = { .number = is_text ? 0 : find_number(perf, field, bytes),
                         .epoch = mt_clock.epoch,
                         .form = field->form,
                         .length = (uint8_t)mt_cursor_left(&text) };
    uint64_t mixed = is_text ? mt_hash_bytes(0, text.next, wanted.length) : wanted.number;
    wanted.hash = mt_index_mix((uint32_t)mixed, (uint32_t)(mixed >> 32));

    uint32_t *slot;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&perf->keys.by_value, wanted.hash, attempt));
         attempt++) {
        const MtPerfKey *key = &perf->keys.all.items[*slot - 1];
        if (key->form == wanted.form && key->length == wanted.length &&
            (is_text ? memcmp(&perf->keys.texts.items[key->number], text.next, key->length) == 0
                     : key->number == wanted.number))
            return *slot;
    }
    if (*added == MAX_KEYS_OF_EVENT || !add(perf, wanted, text))
        return 0;
    ++*added;
    return *slot = perf->keys.all.count;
}

void mt_perf_keys_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since)
{
    uint32_t first = perf->keys.all.count;
    while (first && perf->keys.all.items[first - 1].epoch >= since)
        first--;
    while (first < perf->keys.all.count) {
        const MtPerfKey *key = &perf->keys.all.items[first++];
        MtWriter *writer = mt_encoder_record(encoder, (MtRecordType)MT_RECORD_PERF_KEY);
        mt_record_number(writer, MT_PERF_KEY_ID, first);
        if (key->form == MT_KEY_TEXT)
            mt_record_bytes(writer, MT_PERF_KEY_TEXT, &perf->keys.texts.items[key->number],
                            key->length);
        else
            mt_record_number(writer, MT_PERF_KEY_NUMBER, key->number);
        mt_record_end(writer);
    }
}
