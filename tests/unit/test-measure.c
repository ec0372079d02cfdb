/* What the kernel charges, and its limits: on texts, on made-up cgroups, and on this process. */
#include "collector/measure/kernel-texts.h"
#include "collector/measure/meter.h"
#include "collector/model/ledger.h"
#include "collector/snapshots/shortage.h"
#include "tests/unit/tap.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIB (1ULL << 20)

static void test_status(void)
{
    MtKernelStatus status;
    CHECK(mt_parse_status("Name:\tVmSize: 1\nVmSize:\t  900 kB\nRssAnon:\t 8 kB\nRssFile:\t 5 kB\n"
                          "RssShmem:\t 4 kB\nVmSwap:\t 2 kB\nThreads:\t3\n",
                          &status));
    CHECK(status.address_space_bytes == 921600 && status.anonymous_bytes == 8192);
    CHECK(status.shared_bytes == 4096 && status.swapped_bytes == 2048 && status.threads == 3);
    CHECK(mt_parse_status("Name:\told\nVmSize:\t9 kB\nThreads:\t1\n", &status) &&
          !status.splits_rss);
    CHECK(!mt_parse_status("Name:\tzombie\nThreads:\t2\n", &status));
    uint64_t pages;
    CHECK(mt_parse_anonymous_pages("900 70 50 3 0 40 0\n", &pages) && pages == 20);
    const char *limits =
        "Limit\nMax open files   1024   4096  files\nMax address space  unlimited  7\n";
    CHECK(mt_parse_soft_limit(limits, "\nMax open files") == 1024);
    CHECK(mt_parse_soft_limit(limits, "\nMax address space") == 0);
}

typedef struct {
    const char *name;
    const char *membership;
    const char *mount;
    const char *folder; /* NULL: it cannot be seen. */
} FolderCase;

static const FolderCase folders[] = {
    { "folder/unified", "0::/a/b\n", "1 2 0:3 / /c rw shared:4 - cgroup2 none rw\n", "/c/a/b" },
    { "folder/hybrid", "0::/no\n3:cpu,memory:/a\n2:pids:/no\n",
      "1 2 0:3 / /c rw - cgroup cgroup rw,cpu,memory\n", "/c/a" },
    { "folder/container", "3:memory:/box/7\n", "1 2 0:3 /box/7 /c rw - cgroup x memory\n", "/c" },
    { "folder/space", "0::/\n", "1 2 0:3 / /c\\040d rw - cgroup2 none rw\n", "/c d" },
    { "folder/neighbour", "3:memory:/box/77\n", "1 2 0:3 /box/7 /c rw - cgroup x memory\n", NULL },
    { "folder/other-controller", "3:memory:/a\n", "1 2 0:3 / /c rw - cgroup x rw,pids\n", NULL },
    { "folder/outside", "0::/../a\n", "1 2 0:3 / /c rw - cgroup2 none rw\n", NULL },
};

static void test_folder(const FolderCase *row)
{
    char path[64], folder[64], line[128];
    bool is_unified;
    snprintf(line, sizeof line, "%s", row->mount);
    bool is_found =
        mt_parse_cgroup_path(row->membership, "memory", path, sizeof path, &is_unified) &&
        mt_parse_cgroup_mount(line, is_unified ? NULL : "memory", path, folder, sizeof folder);
    CHECK(row->folder ? is_found && strcmp(folder, row->folder) == 0 : !is_found);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

static void test_nested_groups(void)
{
    CHECK(mkdir("2", 0700) == 0 && mkdir("2/a", 0700) == 0 && mkdir("2/a/b", 0700) == 0 &&
          mkdir("2/a/b/c", 0700) == 0);
    put("mounts", "1 2 0:3 / /proc rw - proc proc rw\n1 2 0:3 / 2 rw - cgroup2 none rw\n");
    put("2/a/memory.max", "9000\n");
    put("2/a/memory.current", "8000\n");
    put("2/a/memory.stat",
        "anon 1\nshmem 700\ninactive_file 100\nactive_file 20\nslab_reclaimable 3\n");
    put("2/a/b/memory.max", "max\n");
    put("2/a/b/memory.current", "10\n");
    put("2/a/b/pids.max", "30\n");
    put("2/a/b/pids.current", "12\n");
    put("2/a/b/c/memory.max", "5000\n");
    put("2/a/b/c/memory.current", "10\n");
    MtCgroups groups = { .mounts_path = "mounts" };
    MtLimits inner = { 0 }, outer = { 0 };
    mt_cgroups_find(&groups, "0::/a/b/c\n", "0::/a/d\n", &inner);
    mt_cgroups_find(&groups, "0::/a\n", "0::/a/d\n", &outer);
    CHECK(inner.count == 3 && inner.items[0].room == 4990 && inner.items[1].room == 1123);
    CHECK(inner.items[2].kind == MT_LIMIT_CGROUP_THREADS && inner.items[2].room == 18);
    CHECK(outer.count == 1 && mt_limit_is_same(&outer.items[0], &inner.items[1]));
    CHECK(!groups.all.items[0].holds_collector && groups.all.items[1].holds_collector);

    put("2/a/memory.current", "9500\n");
    mt_clock.now_ms += 1000;
    CHECK(mt_cgroups_read(&groups, outer.items)->limit.room == 0);
    mt_clock.now_ms += 60000;
    mt_cgroups_forget_unused(&groups);
    CHECK(groups.all.count == 0);
    mt_array_clear(&groups.all);
}

static void test_first_version(void)
{
    CHECK(mkdir("1", 0700) == 0 && mkdir("1/a", 0700) == 0);
    put("mounts", "1 2 0:3 / 1 rw - cgroup cgroup rw,memory\n");
    put("1/memory.limit_in_bytes", "9223372036854771712\n");
    put("1/memory.usage_in_bytes", "9000\n");
    put("1/a/memory.limit_in_bytes", "4000\n");
    put("1/a/memory.usage_in_bytes", "4000\n");
    put("1/a/memory.stat", "cache 9\nactive_file 1\ntotal_inactive_file 50\ntotal_active_file 7\n");
    MtCgroups groups = { .mounts_path = "mounts" };
    MtLimits limits = { 0 };
    mt_cgroups_find(&groups, "4:memory:/a\n0::/\n", "4:memory:/\n0::/\n", &limits);
    mt_array_clear(&groups.all);
    CHECK(limits.count == 1 && limits.items[0].most == 4000 && limits.items[0].room == 57);
}

static void test_marks(void)
{
    static const struct {
        uint64_t room_kib;
        bool is_low;
    } steps[] = { { 7000, false }, { 6000, true }, { 4000, false },  { 3000, true },
                  { 0, true },     { 0, false },   { 20000, false }, { 6000, true } };
    uint64_t low_bytes = 0;
    for (size_t i = 0; i < COUNT(steps); i++) {
        const MtLimit limit = { .most = 24 * MIB, .room = steps[i].room_kib * 1024 };
        CHECK(mt_shortage_has_deepened(&limit, &low_bytes) == steps[i].is_low);
    }
    low_bytes = 0;
    CHECK(!mt_shortage_has_deepened(&(MtLimit){ .most = 24 * MIB, .room = 4 * MIB }, &low_bytes));
    CHECK(mt_shortage_has_deepened(&(MtLimit){ .most = 24 * MIB, .room = 2 * MIB }, &low_bytes));
}

static MtProcess *start(MtModel *model, const MtGreeting *greeting)
{
    static MtRing ring;
    MtProcess *process = mt_model_add_process(model, greeting, (uint32_t)getpid());
    if (!process || !mt_process_start(process, &ring, 0))
        abort();
    process->uid = geteuid();
    return process;
}

static void test_grower(MtModel *model)
{
    MtProcess *large = start(model, &(MtGreeting){ 0 });
    MtProcess *small = start(model, &(MtGreeting){ 0 });
    const MtLimit ram = { .kind = MT_LIMIT_RAM, .most = 64 * MIB };
    const MtLimit group = { .kind = MT_LIMIT_CGROUP_MEMORY, .group = 7, .most = 32 * MIB };
    mt_limits_add(&large->limits, &group);
    for (uint64_t second = 0; second < 100; second++) {
        CHECK(second != 60 || !mt_shortage_find_grower(model, &ram));
        mt_clock.tick += 1000;
        large->measures[MT_MEASURE_CHARGED] = (second < 20 ? second : 20) * MIB + 1;
        small->measures[MT_MEASURE_CHARGED] = (second < 60 ? 0 : second - 60) * MIB / 8 + 1;
        mt_process_sample(large, 0, 0);
        mt_process_sample(small, 0, 0);
    }
    CHECK(mt_shortage_find_grower(model, &ram) == small);
    CHECK(!mt_shortage_find_grower(model, &group));
}

static uint32_t add_range(MtProcess *process, const char *memory, size_t size, MtSiteKind kind)
{
    uint32_t site = mt_process_site(process, 1, 0, kind);
    mt_ranges_insert(&process->running->mappings,
                     &(MtBlock){ (uintptr_t)memory, size, mt_birth(site, 1) });
    return mt_process_site(process, 1, 0, mt_site_kind(kind)->pages);
}

/* Returns false where the kernel does not tell, or a sanitizer's terabytes are too many to walk. */
static bool survey(MtProcess *process)
{
    static MtSurvey survey;
    bool has_started = mt_survey_start(&survey, process);
    while (has_started && mt_survey_step(&survey, process) == MT_SURVEY_GOES_ON) {
    }
    mt_survey_stop(&survey);
    return has_started && survey.walked_bytes < 1ULL << 40;
}

/* One area of the kernel's has four owners: a pool, a stack, the shim and the allocator. */
static void test_survey(MtModel *model)
{
    static MtLandmarks landmarks;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), part = 16 * page;
    char *guard = mmap(NULL, 4 * part + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *pool = guard + page, *stack = pool + part, *table = stack + part, *heap = table + part;
    CHECK(guard != MAP_FAILED && mprotect(pool, 4 * part, PROT_READ | PROT_WRITE) == 0);
    landmarks.self = (uintptr_t)&landmarks;
    landmarks.own[landmarks.own_count++] = (MtRange){ (uintptr_t)table, (uintptr_t)heap };
    MtProcess *process = start(model, &(MtGreeting){ .landmarks = landmarks.self });
    MtBlock replaced;
    CHECK(mt_threads_reserve_first(&process->threads, 1, "main"));
    CHECK(mt_blocks_put(&process->running->blocks, &(MtBlock){ (uintptr_t)heap, 8, 0 }, &replaced));
    uint32_t pool_site = add_range(process, pool, part, MT_SITE_MAPPING);
    uint32_t stack_site = add_range(process, stack, part, MT_SITE_THREAD_STACK);
    if (!survey(process)) {
        puts("# The pages cannot be walked here.");
        return;
    }
    uint64_t allocator_bytes = process->measures[MT_MEASURE_ALLOCATOR];
    memset(pool, 1, 5 * page);
    memset(table - 2 * page, 1, 2 * page + part + 7 * page);
    const MtSite *sites = process->sites.all.items;
    CHECK(survey(process) && process->measures[MT_MEASURE_MAPPINGS] == 5 * page + 1);
    CHECK(sites[pool_site].live_bytes == 5 * page && sites[stack_site].live_bytes == 2 * page);
    /* The survey's own memory is in this process too. */
    uint64_t gained_pages = (process->measures[MT_MEASURE_ALLOCATOR] - allocator_bytes) / page;
    CHECK(gained_pages >= 7 && gained_pages < 7 + part / page);

    CHECK(madvise(pool, part, MADV_DONTNEED) == 0 && survey(process));
    CHECK(sites[pool_site].live_bytes == 0 && !process->heap_bytes && !process->mapped_bytes);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(void)
{
    static MtModel model;
    char folder[] = "/tmp/memtrace-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    mt_budget_set_limit(64 * MIB);
    RUN("status", test_status());
    for (size_t i = 0; i < COUNT(folders); i++)
        RUN(folders[i].name, test_folder(&folders[i]));
    RUN("cgroups/nested", test_nested_groups());
    RUN("cgroups/version-1", test_first_version());
    RUN("shortage/marks", test_marks());
    RUN("shortage/grower", test_grower(&model));
    RUN("survey", test_survey(&model));
    mt_model_clear(&model);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return tap_finish();
}
