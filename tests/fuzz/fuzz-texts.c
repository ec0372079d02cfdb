/* The device's small parsers: settings, memory maps, ELF headers and module descriptions. */
#include "collector/base/elf-headers.h"
#include "collector/model/modules.h"
#include "common/elf/module-record.h"
#include "common/ring.h"
#include "common/session.h"
#include "common/text.h"

#include <stdlib.h>

static bool read_input(void *context, void *out, size_t size, uint64_t offset)
{
    MtCursor input = *(const MtCursor *)context;
    mt_cursor_take(&input, offset);
    MtCursor part = mt_cursor_take(&input, size);
    if (!input.failed && size)
        memcpy(out, part.next, size);
    return !input.failed;
}

static void parse_settings(const char *text)
{
    uint64_t number;
    MtListen listen;
    uint64_t per_hour;
    /* Every size is also a rate, per hour. */
    bool is_rate = mt_text_parse_rate(text, &per_hour);
    if (mt_text_parse_size(text, &number) && (!is_rate || per_hour != number))
        abort();
    mt_text_parse_duration(text, &number);
    if (mt_listen_parse(text, false, &listen))
        mt_session_name(text, &listen);

    MtSession session;
    MtSession again;
    char formatted[MT_SESSION_TEXT_BYTES];
    MtWriter writer = mt_writer(formatted, sizeof formatted);
    if (!mt_session_parse(text, &session))
        return;
    mt_session_format(&writer, &session);
    if (!mt_session_parse(formatted, &again) || memcmp(&session, &again, sizeof again) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    if (text)
        parse_settings(text);
    free(text);

    static MtMapsSearch search;
    mt_maps_search_start(&search, 0x1234);
    mt_maps_search_feed(&search, (const char *)data, size);

    static MtElfHeaders elf;
    MtCursor input = mt_cursor(data, size);
    mt_elf_headers_read(read_input, &input, &elf);
    MtElfFile file;
    if (mt_elf_parse(input, &file) && file.table.entries) {
        uint8_t record[MT_MAX_BLOB_BYTES];
        MtWriter writer = mt_writer(record, sizeof record);
        mt_elf_write_module_record(&writer, "", mt_elf_build_id(input, 8), &file.table);
        if (writer.overflowed)
            abort();
    }
    MtModules modules = { 0 };
    mt_modules_intern(&modules, input, "x86_64");
    mt_modules_clear(&modules);
    return 0;
}
