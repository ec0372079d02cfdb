#include "collector/cli/variables.h"

#include "collector/base/notices.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_PERIOD_MS = 3600 * 1000,
    USUAL_SPACE_BYTES = 4 << 20,
    USUAL_DAILY_BYTES = 16 << 20,
};

static const char *get(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static uint64_t read_size(const char *name, uint64_t usual, unsigned least_kib)
{
    const char *text = get(name);
    uint64_t bytes = usual;
    if (!text || (mt_text_parse_size(text, &bytes) && bytes >= least_kib * 1024ULL))
        return bytes < INT64_MAX / 1024 ? bytes : INT64_MAX / 1024;
    mt_notice("%s=%s is ignored: expected a size of at least %uk", name, text, least_kib);
    return usual;
}

static uint64_t read_snapshot_period(bool is_usual)
{
    const char *text = get("MEMTRACE_SNAPSHOT");
    uint64_t ms;
    if (text && strcmp(text, "off") == 0)
        return 0;
    if (text && mt_text_parse_duration(text, &ms))
        return ms;
    if (text)
        mt_notice("MEMTRACE_SNAPSHOT=%s is ignored: expected off or a period such as 10m", text);
    return is_usual || get("MEMTRACE_STATE") ? USUAL_PERIOD_MS : 0;
}

static bool read_switch(const char *name, bool usual)
{
    const char *text = get(name);
    if (text && (*text == '0' || *text == '1') && !text[1])
        return *text == '1';
    if (text)
        mt_notice("%s=%s is ignored: expected 0 or 1", name, text);
    return usual;
}

static uint32_t read_pause_limit(void)
{
    const char *text = get("MEMTRACE_PAUSE");
    uint64_t ms;
    if (text && mt_text_parse_duration(text, &ms))
        return ms < INT32_MAX ? (uint32_t)ms : INT32_MAX;
    if (text)
        mt_notice("MEMTRACE_PAUSE=%s is ignored: expected a time such as 500ms", text);
    return 0;
}

void mt_variables_read(MtOptions *options)
{
    /* A traced program has these two in its own environment. */
    if (options->mode == MT_MODE_INSPECT) {
        options->pause_limit_ms = read_pause_limit();
        options->allows_previews = read_switch("MEMTRACE_PREVIEW", false);
    }
    options->memory_bytes = read_size("MEMTRACE_MEMORY", 0, 1024);
    options->output_limit_bytes = read_size("MEMTRACE_OUTPUT_SIZE", 0, 64);
    options->snapshots = (MtSnapshotOptions){
        .period_ms = read_snapshot_period(!*options->output),
        .space_bytes = read_size("MEMTRACE_SNAPSHOT_SPACE", USUAL_SPACE_BYTES, 64),
        .daily_bytes = read_size("MEMTRACE_SNAPSHOT_WRITES", USUAL_DAILY_BYTES, 64),
    };
    options->watches_system =
        read_switch("MEMTRACE_SYSTEM", !*options->output || options->mode == MT_MODE_FOREGROUND);
}
