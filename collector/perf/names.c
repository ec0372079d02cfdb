#include "collector/perf/names.h"

#include "collector/perf/support.h"
#include "common/text.h"

#include <stdio.h>
#include <strings.h>

/* Each list is in the order of the kernel's numbers. */
static const char *const hardware[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};
static const char *const software[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults",
};
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
                                      "iTLB",      "branch",    "node" };
static const char *const outcomes[] = { "loads",        "load-misses", "stores",
                                        "store-misses", "prefetches",  "prefetch-misses" };

static const char *const aliases[][2] = {
    { "cpu", "cpu-clock" },       { "cpu-cycles", "cycles" },
    { "faults", "page-faults" },  { "branch-instructions", "branches" },
    { "cs", "context-switches" }, { "migrations", "cpu-migrations" },
};

static bool set(MtPerfAttr *attr, uint32_t type, uint64_t config)
{
    attr->type = type;
    attr->config = config;
    return true;
}

bool mt_perf_name_at(unsigned index, char name[MT_EVENT_NAME_BYTES], MtPerfAttr *attr)
{
    if (index < MT_COUNT(hardware)) {
        mt_text_copy(name, MT_EVENT_NAME_BYTES, hardware[index]);
        return set(attr, MT_TYPE_HARDWARE, index);
    }
    index -= MT_COUNT(hardware);
    if (index < MT_COUNT(software)) {
        mt_text_copy(name, MT_EVENT_NAME_BYTES, software[index]);
        return set(attr, MT_TYPE_SOFTWARE, index);
    }
    index -= MT_COUNT(software);
    unsigned cache = index / MT_COUNT(outcomes);
    unsigned outcome = index % MT_COUNT(outcomes);
    if (cache >= MT_COUNT(caches))
        return false;
    snprintf(name, MT_EVENT_NAME_BYTES, "%s-%s", caches[cache], outcomes[outcome]);
    return set(attr, MT_TYPE_CACHE, cache | (outcome / 2) << 8 | (outcome % 2) << 16);
}

bool mt_perf_name_find(const char *name, MtPerfAttr *attr)
{
    for (size_t i = 0; i < MT_COUNT(aliases); i++) {
        if (strcmp(name, aliases[i][0]) == 0)
            name = aliases[i][1];
    }
    char known[MT_EVENT_NAME_BYTES];
    for (unsigned i = 0; mt_perf_name_at(i, known, attr); i++) {
        if (strcasecmp(name, known) == 0)
            return true;
    }
    uint64_t config;
    return *name == 'r' && snprintf(known, sizeof known, "0x%s", &name[1]) < (int)sizeof known &&
           mt_perf_parse_number(known, &config) && set(attr, MT_TYPE_RAW, config);
}
