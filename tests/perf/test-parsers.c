/* What users write, what sysfs and tracefs say, and the bounded tables behind them. */
#include "collector/base/clock.h"
#include "collector/perf/keys.h"
#include "collector/perf/names.h"
#include "collector/perf/pmu.h"
#include "collector/perf/series.h"
#include "collector/perf/space.h"
#include "collector/perf/tracepoints.h"
#include "tests/unit/tap.h"

#include "collector/perf/state.h"
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

static MtModel collected;
static MtPerf perf = { .model = &collected };

static const char *parse(const char *text, MtPerfSpec *out)
{
    return mt_perf_spec_read(&text, out);
}

static bool says(const char *problem, const char *words)
{
    return words ? problem && strstr(problem, words) : !problem;
}

typedef struct {
    const char *list;
    const char *base;
    const char *rest;
    const char *problem;
    uint64_t period;
    bool wants_user;
    const char *file;
} SpecCase;

static const SpecCase spec_cases[] = {
    { "cycles", "cycles", .rest = "" },
    { " cycles:u , cs", "cycles", "cs", .wants_user = true },
    { "sched:sched_switch:u,", "sched:sched_switch", "", .wants_user = true },
    { "kprobe:up", "kprobe:up", .rest = "" },
    { "cpu/event=0x3c,period=10k/u,cs", "cpu", "cs", .period = 10240, .wants_user = true },
    { "kprobe:f(a=+0(%r4):b4@2/32,x)/period=0x10/,cs", "kprobe:f", "cs", .period = 16 },
    { ",cs", .rest = "cs", .problem = "name of an event" },
    { "cycles cs", .rest = "", .problem = "separated by commas" },
    { "cycles(x)", .rest = "", .problem = "only a kprobe" },
    { "uprobe:/a:f.b+4(x=%di)/period=2/,cs", "uprobe:f.b+4", "cs", .period = 2, .file = "/a" },
    { "uretprobe:/a (b,/c\\:\\\\:0x10,cs", "uretprobe:0x10", "cs", .file = "/a (b,/c:\\" },
    { "uprobe:/a,cs", .rest = "", .problem = "FILE:FUNCTION" },
    { "uprobe::f,cs", .rest = "cs", .problem = "FILE:FUNCTION" },
    { "uprobe:/a:", .rest = "", .problem = "FILE:FUNCTION" },
    { "uprobe:/a:A::f", .rest = "", .problem = "mangled" },
    { "cs/period=0/", .rest = "", .problem = "from 1" },
    { "cs/period=1,freq=1/", .rest = "", .problem = "not both" },
    { "a:b/by=x,hist=y/", .rest = "", .problem = "only one" },
    { "a:b/by=x,count/", .rest = "", .problem = "needs samples" },
    { "cs/stack-size=64k/", .rest = "", .problem = "61440" },
};

static void test_spec(const SpecCase *row)
{
    const char *list = row->list;
    MtPerfSpec spec;
    CHECK(says(mt_perf_spec_read(&list, &spec), row->problem));
    CHECK(strcmp(list, row->rest) == 0);
    CHECK(row->problem || (strcmp(spec.base, row->base) == 0 && spec.period == row->period &&
                           spec.wants_user == row->wants_user));
    CHECK(!row->file || strcmp(spec.file, row->file) == 0);
}

typedef struct {
    const char *text;
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    const char *problem;
} ConfigCase;

static const ConfigCase config_cases[] = {
    { "cache-misses", MT_TYPE_HARDWARE, .config = 3 },
    { "cs", MT_TYPE_SOFTWARE, .config = 3 },
    { "l1-dcache-load-misses", MT_TYPE_CACHE, .config = 0x10000 },
    { "dTLB-stores", MT_TYPE_CACHE, .config = 0x103 },
    { "r1A2", MT_TYPE_RAW, .config = 0x1a2 },
    { "l2/event=0x1a5,edge/", 11, .config = 0x1000400a5 },
    { "l2/config=7,filter=3/", 11, 7, .config1 = 0x30 },
    { "l2/refill/", 11, .config = 0x40017 },
    { "refill", 11, .config = 0x40017 },
    { "l2/refill,event=1/", 11, .config = 0x40001 },
    { "l2/event=0x1000/", .problem = "does not fit" },
    { "l2/nothing/", .problem = "no event or term nothing" },
    { "l2", .problem = "no such event" },
};

static void test_config(const ConfigCase *row)
{
    MtPerfSpec spec;
    MtPerfSource source = { 0 };
    CHECK(!parse(row->text, &spec));
    if (!mt_perf_name_find(spec.base, &source.attr))
        CHECK(says(mt_perf_pmu_find(&spec, &source), row->problem));
    CHECK(row->problem || (source.attr.type == row->type && source.attr.config == row->config &&
                           source.attr.config1 == row->config1));
}

static void test_uncore(void)
{
    MtPerfSpec spec;
    MtPerfSource source = { 0 };
    CHECK(!parse("l2/refill/", &spec) && !mt_perf_pmu_find(&spec, &source));
    CHECK(strcmp(source.cpus, "0,4") == 0 && strcmp(source.unit, "MiB") == 0);
    CHECK(strcmp(source.scale, "2.3283064365386962890625000000e-10") == 0);
    CHECK(says(mt_perf_source_prepare(&perf, &spec, &(MtPerfWish){ 0 }, &source), "--all-cpus"));
}

static void make_pmu(const char *folder)
{
    static const char *const files[][2] = {
        { "", NULL },
        { "events", NULL },
        { "format", NULL },
        { "type", "11" },
        { "cpumask", "0,4" },
        { "format/event", "config:0-7,32-35" },
        { "format/edge", "config:18" },
        { "format/filter", "config1:4-7" },
        { "events/refill", "event=0x17,edge=1,filter=?" },
        { "events/refill.unit", "MiB" },
        { "events/refill.scale", "2.3283064365386962890625000000000000000000e-10" },
    };
    for (size_t i = 0; i < MT_COUNT(files); i++) {
        char path[256];
        snprintf(path, sizeof path, "%s/l2/%s", folder, files[i][0]);
        FILE *file = files[i][1] ? fopen(path, "w") : NULL;
        if (file ? fprintf(file, "%s\n", files[i][1]) < 0 || fclose(file) : mkdir(path, 0700))
            abort();
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

typedef struct {
    const char *text;
    MtKeyForm form;
    uint16_t offset;
    const char *problem;
} FieldCase;

static const FieldCase field_cases[] = {
    { "a:b/by=delta/", MT_KEY_SIGNED, .offset = 8 },
    { "a:b/hist=delta/", MT_KEY_BUCKET, .offset = 8 },
    { "a:b/by=comm/", MT_KEY_TEXT, .offset = 12 },
    { "a:b/by=path/", MT_KEY_TEXT, .offset = 28 },
    { "a:b/by=function/", MT_KEY_KERNEL_ADDRESS, .offset = 32 },
    { "a:b/by=args/", .problem = "an array" },
    { "a:b/hist=comm/", .problem = "use by=" },
    { "a:b/by=del/", .problem = "it has delta, comm, path, __probe_ip, args" },
};

static void test_field(const FieldCase *row)
{
    char format[] = "name: b\nID: 7\nformat:\n"
                    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                    "\tfield:short delta;\toffset:8;\tsize:2;\tsigned:1;\n"
                    "\tfield:char comm[TASK_COMM_LEN];\toffset:12;\tsize:16;\tsigned:0;\n"
                    "\tfield:__data_loc char[] path;\toffset:28;\tsize:4;\tsigned:0;\n"
                    "\tfield:unsigned long __probe_ip;\toffset:32;\tsize:8;\tsigned:0;\n"
                    "\tfield:unsigned long args[6];\toffset:40;\tsize:48;\tsigned:0;\n";
    MtPerfSpec spec;
    MtPerfField field;
    CHECK(!parse(row->text, &spec) &&
          says(mt_perf_field_find(format, &spec, &field), row->problem));
    CHECK(row->problem || (field.form == row->form && field.offset == row->offset));
}

static uint32_t key_of(MtKeyForm form, int32_t value, uint32_t *added)
{
    const MtPerfField field = { .size = sizeof value, .form = form, .is_signed = true };
    return mt_perf_key_of(&perf, &field, mt_cursor(&value, sizeof value), added);
}

static void test_keys(void)
{
    uint32_t added = 0;
    CHECK(key_of(MT_KEY_BUCKET, 64, &added) == key_of(MT_KEY_BUCKET, 127, &added));
    CHECK(key_of(MT_KEY_BUCKET, -5, &added) == key_of(MT_KEY_BUCKET, 0, &added));
    CHECK(key_of(MT_KEY_BUCKET, 128, &added) == 3);
    added = 0;
    for (int32_t value = 0; value < 5000; value++)
        CHECK((key_of(MT_KEY_SIGNED, value, &added) != 0) == (value < 4096));
    CHECK(key_of(MT_KEY_SIGNED, 0, &added) == 4);
}

static void test_series_of_nine_days(void)
{
    MtPerfSeries series = { 0 };
    const uint64_t step = 2500;
    const uint64_t end = 9ULL * 86400 * 1000;
    for (mt_clock.tick = 2 * step; mt_clock.tick <= end; mt_clock.tick += step)
        mt_perf_series_add(&series, mt_clock.tick - step, mt_clock.tick - step);
    CHECK(series.count <= 256 && series.items[series.count - 1].tick == end);
    for (uint32_t i = 1; i < series.count; i++) {
        CHECK(series.items[i].tick - series.items[i - 1].tick < end / 60);
        CHECK(series.items[i].value == series.items[i].tick - step);
    }
    mt_array_clear(&series);
}

/* Against a table with an entry for each address. */
static void test_overlapping_mappings(void)
{
    enum { SIZE = 64 };
    static const char *const paths[] = { "/no/first", "/no/second", "//anon" };
    struct {
        const char *path;
        uint64_t offset;
    } model[SIZE] = { 0 };
    MtPerfSpace space = { 0 };
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        MtMapsLine line = { .start = tap_random(&seed) % SIZE, .offset = tap_random(&seed) };
        line.end = line.start + 1 + tap_random(&seed) % (SIZE - line.start) / 3;
        line.path = paths[tap_random(&seed) % MT_COUNT(paths)];
        mt_perf_space_map(&perf, &space, 0, &line);
        for (uint64_t address = 0, offset; address < SIZE; address++) {
            if (address >= line.start && address < line.end) {
                model[address].path = line.path == paths[2] ? NULL : line.path;
                model[address].offset = line.offset + address - line.start;
            }
            const MtPerfFile *file = mt_perf_space_find(&perf, &space, address, &offset);
            CHECK(!file == !model[address].path);
            CHECK(!file || (strcmp(file->path, model[address].path) == 0 &&
                            offset == model[address].offset));
        }
    }
    mt_perf_space_clear(&space);
    mt_perf_files_tend(&perf, true);
}

int main(void)
{
    char folder[] = "/tmp/memtrace-pmu-XXXXXX";
    if (!mkdtemp(folder))
        return EXIT_FAILURE;
    make_pmu(mt_perf_pmu_folder = folder);
    for (size_t i = 0; i < MT_COUNT(config_cases); i++)
        RUN(config_cases[i].text, test_config(&config_cases[i]));
    RUN("an uncore event", test_uncore());
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    mt_perf_pmu_folder = NULL;

    for (size_t i = 0; i < MT_COUNT(spec_cases); i++)
        RUN(spec_cases[i].list, test_spec(&spec_cases[i]));
    for (size_t i = 0; i < MT_COUNT(field_cases); i++)
        RUN(field_cases[i].text, test_field(&field_cases[i]));
    RUN("keys are shared and limited", test_keys());
    RUN("a series of nine days", test_series_of_nine_days());
    RUN("overlapping mappings", test_overlapping_mappings());
    return tap_finish();
}
