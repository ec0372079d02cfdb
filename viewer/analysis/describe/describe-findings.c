#include "viewer/analysis/describe/describe-findings.h"

#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { NOTABLE_WASTE_BYTES = 256 << 10 };

static const char *const part_titles[MV_RSS_PARTS] = {
    [MV_RSS_BLOCKS] = N_("live blocks"),
    [MV_RSS_OVERHEAD] = N_("headers and holes, in pages that hold a live block"),
    [MV_RSS_FREE] = N_("free pages that the allocator keeps"),
    [MV_RSS_MAPPINGS] = N_("the program’s own mappings"),
    [MV_RSS_STACKS] = N_("stacks"),
    [MV_RSS_FILES] = N_("code, data and other files"),
    [MV_RSS_PROFILER] = N_("memtrace itself"),
    [MV_RSS_OTHER] = N_("anything else"),
};

char *mv_describe_generation(const GArray *marks, guint number)
{
    if (!number)
        return g_strdup(_("before the first mark"));
    const MvNote *mark = &g_array_index(marks, MvNote, number - 1);
    g_autofree char *time = mv_format_time(mark->tick, 100);
    g_autofree char *label = mv_make_printable(mark->text);
    return *label ? g_strdup_printf(_("after “%s” at %s"), label, time)
                  : g_strdup_printf(_("after the mark at %s"), time);
}

char *mv_describe_preview(const MvLeakRow *row)
{
    return row && row->preview_bytes ? mv_escape_bytes(row->preview, row->preview_bytes) : NULL;
}

static char *format_uncertain(const MvResult *result)
{
    guint64 bytes = 0, blocks = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvLeaks *leaks = &g_array_index(result->processes, MvProcessResult, i).leaks;
        bytes += leaks->bytes[MT_LEAK_INTERIOR];
        blocks += leaks->blocks[MT_LEAK_INTERIOR];
    }
    return blocks ? mv_format_blocks(bytes, blocks) : NULL;
}

char *mv_describe_uncertain(const MvResult *result)
{
    g_autofree char *size = format_uncertain(result);
    for (guint i = 0; size && i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        const MvScan *scan = process->leaks.scan;
        if (scan && scan->was_not_paused)
            return g_strdup_printf(_("Uncertain: %s, not counted as leaked. No pointer to them was "
                                     "found, but the process was running."),
                                   size);
        if (scan && scan->is_lower_bound &&
            (process->info.was_attached || process->info.is_inspected))
            return g_strdup_printf(_("Uncertain: %s, not counted as leaked. The allocator’s "
                                     "records could not show that they are still in use."),
                                   size);
        if (process->info.lost_events)
            return g_strdup_printf(
                _("Uncertain: %s, not counted as leaked. Their release may be among "
                  "the lost events, or only unusual pointers lead there."),
                size);
    }
    return size ? g_strdup_printf(_("Uncertain: %s, not counted as leaked. Only interior, packed "
                                    "or tagged pointers lead there."),
                                  size)
                : NULL;
}

const char *mv_describe_rss_part(MvRssPart part)
{
    return _(part_titles[part]);
}

const char *mv_describe_rss_advice(const MvResidency *residency)
{
    const guint64 *parts = residency->parts;
    guint64 notable = MAX(NOTABLE_WASTE_BYTES, residency->rss_bytes / 4);
    if (!residency->known_parts)
        return _("This kernel does not tell which pages are resident.");
    if (parts[MV_RSS_OVERHEAD] > MAX(notable, parts[MV_RSS_BLOCKS]))
        return _("Live blocks fill under half of their pages: they are tiny, or scattered.");
    if (parts[MV_RSS_FREE] > notable && residency->can_trim)
        return _("The allocator keeps much that was freed; malloc_trim() may give it back.");
    if (parts[MV_RSS_FREE] > notable)
        return _("The allocator keeps many pages on which no known block lies.");
    return NULL;
}
