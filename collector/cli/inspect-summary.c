#include "collector/cli/inspect-summary.h"

#include "collector/base/notices.h"
#include "collector/model/model.h"
#include "common/size-groups.h"

#include <inttypes.h>

enum { LISTED_GROUPS = 8 };

static uint64_t kib(uint64_t bytes)
{
    return (bytes + 512) / 1024;
}

static void print_place(FILE *out, const MtProcess *process, uint16_t module, uintptr_t address)
{
    char path[MT_PATH_BYTES] = "";
    if (module)
        mt_modules_path(&process->model->modules, module, path);
    mt_make_printable(path);
    fprintf(out, "%s%s0x%" PRIxPTR, strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
            module ? "+" : "", address);
}

static void print_residency(FILE *out, const MtProcess *process)
{
    static const char *const names[MT_RESIDENCY_PARTS] = {
        "blocks", "around blocks", "free", "mappings", "stacks", "files", "profiler", "other",
    };
    const MtResidency *residency = &process->scans.residency;
    const char *separator = "RSS in KiB: ";
    for (size_t i = 0; residency->has_parts && i < MT_RESIDENCY_PARTS; i++) {
        if (residency->parts[i]) {
            fprintf(out, "%s%" PRIu64 " %s", separator, kib(residency->parts[i]), names[i]);
            separator = ", ";
        }
    }
    fputs(residency->has_parts ? "\n" : "This kernel does not tell how RSS is split.\n", out);
}

/* Whichever accounts for more of the site's bytes: its heaviest path, or its leaks. */
static void print_holder(FILE *out, const MtProcess *process, uint32_t site)
{
    const MtScanResult *scan = &process->scans.finished;
    const MtHolderStep *steps = scan->holders.steps.items;
    const MtHolderStep *step = NULL;
    for (uint32_t i = 0; i < scan->holders.steps.count; i++) {
        if (steps[i].site == site && steps[i].link != MT_LINK_PASSED &&
            (!step || steps[i].bytes > step->bytes))
            step = &steps[i];
    }
    uint64_t lost_bytes = 0;
    const bool is_rough = scan->flags & MT_SCAN_FLAG_NOT_PAUSED;
    for (uint32_t i = 0; i < scan->leaks.rows.count; i++) {
        const MtTallyRow *row = &scan->leaks.rows.items[i];
        if (row->site == site && (row->kind != MT_LEAK_INTERIOR || is_rough))
            lost_bytes += row->bytes;
    }
    if (lost_bytes > (step ? step->bytes : 0)) {
        fprintf(out, ", %" PRIu64 " KiB %s", kib(lost_bytes),
                is_rough ? "with no pointer found" : "leaked");
        return;
    }
    const bool is_linked = step && step->link == MT_LINK_LINKED;
    while (step && step->parent)
        step = &steps[step->parent - 1];
    if (!step || step->link == MT_LINK_PASSED)
        return;
    fputs(is_linked ? ", in a list or tree from " : ", held from ", out);
    if (step->link == MT_LINK_VARIABLE)
        print_place(out, process, step->module, step->place);
    else
        fputs(step->link == MT_LINK_STACK ? "a stack" : "other memory", out);
}

static void print_group(FILE *out, const MtProcess *process, uint32_t id)
{
    const MtStacks *stacks = &process->model->stacks;
    const MtSite *site = &process->sites.all.items[id];
    const MtStackNode *leaf = mt_stacks_node(stacks, site->node);
    const uintptr_t group = (leaf->module ? mt_stacks_node(stacks, leaf->parent) : leaf)->address;
    fprintf(out, "%9" PRIu64 " KiB in %" PRIu32 " block%s of ", kib(site->live_bytes),
            site->live_blocks, site->live_blocks == 1 ? "" : "s");
    if (site->live_blocks == 1)
        fprintf(out, "%zu bytes", site->live_bytes);
    else if (mt_size_group_least(group) < mt_size_group_most(group))
        fprintf(out, "%" PRIu64 " to ", mt_size_group_least(group));
    if (site->live_blocks != 1)
        fprintf(out, "%" PRIu64 " bytes", mt_size_group_most(group));
    if (leaf->module) {
        fputs(" with the vtable ", out);
        print_place(out, process, leaf->module, leaf->address);
    }
    print_holder(out, process, id);
    fputc('\n', out);
}

static void print_groups(FILE *out, const MtProcess *process)
{
    MtTally groups = { .latest = 0 };
    for (uint32_t id = 0; id < process->sites.all.count; id++)
        mt_tally_add(&groups,
                     &(MtTallyRow){ .site = id, .bytes = process->sites.all.items[id].live_bytes });
    mt_tally_keep_heaviest(&groups, LISTED_GROUPS, 1);
    for (uint32_t i = 0; i < groups.rows.count; i++)
        print_group(out, process, groups.rows.items[i].site);
    mt_tally_clear(&groups);
}

void mt_inspect_summarize(const MtProcess *process, FILE *out, bool is_full)
{
    const MtScans *scans = &process->scans;
    const MtScanResult *scan = scans->refused.id ? &scans->refused : &scans->finished;
    char name[sizeof process->identity.name];
    memcpy(name, process->identity.name, sizeof name);
    mt_make_printable(name);
    uint64_t blocks = 0;
    uint64_t leaked_bytes = 0;
    for (uint32_t id = 0; id < process->sites.all.count; id++)
        blocks += process->sites.all.items[id].live_blocks;
    for (uint32_t i = 0; i < scan->leaks.rows.count; i++) {
        const MtTallyRow *row = &scan->leaks.rows.items[i];
        leaked_bytes += row->kind == MT_LEAK_INTERIOR ? 0 : row->bytes;
    }
    fprintf(out, "%s (%" PRIu32 "): RSS %" PRIu64 " KiB", name, process->pid,
            kib(scans->residency.rss_bytes));
    if (process->groups != MT_GROUPS_UNSEEN)
        fprintf(out, ", heap %" PRIu64 " KiB in %" PRIu64 " blocks", kib(process->heap_bytes),
                blocks);
    if (leaked_bytes)
        fprintf(out, ", at least %" PRIu64 " KiB leaked", kib(leaked_bytes));
    fprintf(out, "; paused for %" PRIu64 " ms\n", (scan->pause_us + 999) / 1000);
    if (is_full) {
        print_residency(out, process);
        print_groups(out, process);
    }
    if (*scan->refusal)
        fprintf(out, "%s: %s.\n",
                process->groups == MT_GROUPS_UNSEEN ? "Its heap was not seen"
                                                    : "Leaks and holders are not known",
                scan->refusal);
    if (*scan->shortfall)
        fprintf(out, "Leaks are not known, and the heap was read while it ran: %s.\n",
                scan->shortfall);
    if (is_full)
        fputs("For names and whole paths, add -o FILE and open that with memview.\n", out);
}
