/* Lists of events, which viewers send; ELF headers, which sampled programs bring; and what the
 * kernel writes in tracefs and in its buffers. The first byte picks one. */
#include "collector/model/modules.h"
#include "collector/perf/elf-module.h"
#include "collector/perf/keys.h"
#include "collector/perf/names.h"
#include "collector/perf/records.h"
#include "collector/perf/registers.h"
#include "collector/perf/tracepoints.h"

#include "collector/perf/state.h"
#include <stdlib.h>

enum { MEMORY_BYTES = 64 << 20, UNUSED_PID = 0x7fffff00 };

static MtModel model;
static MtPerf perf = { .model = &model };

static void read_list(const char *list)
{
    while (*list) {
        const char *before = list;
        MtPerfSpec spec;
        if (!mt_perf_spec_read(&list, &spec))
            mt_perf_name_find(spec.base, &(MtPerfAttr){ 0 });
        /* The base becomes part of a path. */
        if (list <= before || strchr(spec.base, '/'))
            abort();
    }
}

static void read_format(const char *format, MtCursor raw)
{
    MtPerfField field;
    uint32_t added = 0;
    if (!mt_perf_field_find(format, &(MtPerfSpec){ .field = "x" }, &field))
        mt_perf_key_of(&perf, &field, raw, &added);
    MtPerfFields fields;
    mt_perf_fields_read(format, &(MtPerfSpec){ .probe = MT_PROBE_USER }, &fields);
    for (unsigned i = 0; i < fields.count; i++)
        mt_perf_field_text(mt_perf_field_bytes(&fields.all[i], raw));
}

static void read_elf(MtCursor file)
{
    MtElfHeaders elf;
    if (mt_elf_headers_from(file, &elf))
        mt_elf_module(&perf, "[file]", file, &elf);
    mt_elf_build_id(file, 4);
    mt_modules_clear(&model.modules);
}

/* A record is its type, its flags, its size and its body. */
static void read_records(MtCursor input)
{
    static MtPerfEvent event = { .id = 1, .source.has_frames = true };
    MtPerfAttr *attr = &event.source.attr;
    attr->register_mask = mt_perf_register_mask();
    attr->sample_type =
        MT_WITH_PERIOD | MT_WITH_RAW | (attr->register_mask ? MT_WITH_REGISTERS : 0);
    event.source.field = (MtPerfField){ 0, 4, MT_KEY_TEXT, .place = MT_FIELD_FROM_START };
    mt_perf_fields_read("\tfield:__data_loc char[] a;\toffset:0;\tsize:4;\n"
                        "\tfield:__rel_loc u8[] b;\toffset:4;\tsize:4;\n"
                        "\tfield:short c;\toffset:8;\tsize:2;\tsigned:1;\n",
                        &event.spec, &event.source.fields);
    model.events.are_wanted = true;
    perf.log.spent_bytes = 0;
    mt_clock.epoch++;
    while (mt_cursor_left(&input)) {
        MtPerfHeader header = { .type = mt_cursor_varint(&input) % 10 };
        header.misc = (uint16_t)(mt_cursor_varint(&input) | MT_MISC_USER);
        MtCursor part = mt_cursor_take(&input, mt_cursor_varint(&input));
        size_t size = mt_cursor_left(&part);
        uint8_t *body = malloc(size + 1);
        memcpy(body, part.next, size);
        /* It must not look into this machine's processes or files. */
        size_t first = header.type == MT_PERF_SAMPLE ? sizeof(uint64_t) : 0;
        for (size_t at = first; at < first + 8 && at + 4 <= size; at += 4)
            memcpy(&body[at], &(uint32_t){ UNUSED_PID + body[at] % 4 }, 4);
        for (size_t i = 34; header.type == MT_PERF_MMAP && i < size; i++)
            body[i] = body[i] == '/' ? '_' : body[i];
        if (size >= first + 8)
            mt_perf_record_apply(&perf, &event, 1, &header, mt_cursor(body, size));
        free(body);
    }
    mt_perf_tracees_clear(&perf);
    mt_perf_files_tend(&perf, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    mt_budget_set_limit(MEMORY_BYTES);
    MtCursor input = mt_cursor(data + 1, size - 1);
    char *text = strndup((const char *)input.next, size - 1);
    switch (data[0] % 4) {
    case 0:
        read_list(text);
        break;
    case 1:
        read_format(text, input);
        break;
    case 2:
        read_elf(input);
        break;
    default:
        read_records(input);
    }
    free(text);
    return 0;
}
