#include "viewer/analysis/describe/describe-old-blocks.h"

#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/findings/old-blocks.h"
#include "viewer/analysis/frames/group-names.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

char *mv_describe_group(const MvResult *result, const MvHeldStack *group)
{
    g_autofree char *amount = mv_format_blocks(group->bytes, group->blocks);
    g_autofree char *sizes = mv_describe_group_sizes(result->query.resolver, group->node);
    g_autofree char *class = mv_name_group_class(result->query.resolver, group->node);
    g_autofree char *text =
        group->blocks == 1 ? g_strdup(amount) : g_strdup_printf(_("%s of %s"), amount, sizes);
    return class ? g_strdup_printf(_("%s, of class %s"), text, class) : g_steal_pointer(&text);
}

char *mv_describe_holding(const MvPart *part)
{
    const MvOldGroups *old = part->old;
    if (old->holding == MV_HOLDING_UNREACHED)
        return g_strdup(_("probably leaked, since no pointer to them was found"));
    g_autoptr(MvWhy) why =
        old->rows ? mv_holders_explain_rows(&part->process->holders, old->rows) : NULL;
    if (!why)
        return g_strdup(_("their holder is not known"));
    const GArray *steps = g_array_index(why->paths, MvHolderPath, 0).steps;
    return g_strdup_printf(old->is_linked ? _("in a list from %s") : _("held from %s"),
                           g_array_index(steps, MvHolder, 0).text);
}

char *mv_describe_other_groups(const MvResult *result, const MvOldGroups *old)
{
    const MvHeldStack *groups = (const MvHeldStack *)old->groups->data;
    if (old->groups->len < 2)
        return NULL;
    guint64 blocks = 0;
    for (guint i = 2; i < old->groups->len; i++)
        blocks += groups[i].blocks;
    g_autofree char *next = mv_describe_group(result, &groups[1]);
    g_autofree char *rest =
        mv_format_blocks(old->bytes - groups[0].bytes - groups[1].bytes, blocks);
    return blocks ? g_strdup_printf(_("With them: %s, and %s of other sizes"), next, rest)
                  : g_strdup_printf(_("With them: %s"), next);
}

char *mv_describe_match(const MvResult *result, const MvPart *part)
{
    const MvOldGroups *old = part->old;
    g_autofree char *group = mv_describe_group(result, &g_array_index(old->groups, MvHeldStack, 0));
    g_autofree char *holding =
        old->holding == MV_HOLDING_LEAKED ? g_strdup(_("leaked")) : mv_describe_holding(part);
    const char *reason = old->match == MV_MATCH_SIZE ? _("its blocks have the same size")
                         : old->holding == MV_HOLDING_PATH
                             ? _("its blocks have the same size and holder")
                             : _("its blocks have the same size, and are lost too");
    return g_strdup_printf(old->has_rivals
                               ? _("From before attaching: %s, %s. They are inferred to come from "
                                   "here, as %s. Another function matches too.")
                               : _("From before attaching: %s, %s. They are inferred to come from "
                                   "here, as %s."),
                           group, holding, reason);
}

char *mv_describe_opening_balance(const MvResult *result, const MvProcessResult *process)
{
    if (!process->info.was_attached || process->info.origin == MT_ORIGIN_FORK)
        return NULL;
    const MvHeldStack sum = mv_sum_old_blocks(result, process);
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *amount = mv_format_blocks(sum.bytes, sum.blocks);
    return sum.blocks ? g_strdup_printf(_("Allocated before attaching to %s, and still held: %s. "
                                          "These have no stacks, and do not count as growth."),
                                        name, amount)
                      : NULL;
}

char *mv_describe_rss_split(const MvProcessResult *process)
{
    const MvResidency *residency = process->residency;
    if (!process->info.is_inspected || !residency)
        return NULL;
    g_autofree char *rss = mv_format_bytes(residency->rss_bytes);
    if (!residency->known_parts)
        return g_strdup_printf(_("RSS is %s. %s"), rss, mv_describe_rss_advice(residency));
    g_autoptr(GString) parts = g_string_new(NULL);
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        g_autofree char *bytes = mv_format_bytes(residency->parts[part]);
        if (residency->parts[part] > residency->rss_bytes / 50)
            g_string_append_printf(parts, "%s%s %s", parts->len ? "; " : "", bytes,
                                   mv_describe_rss_part(part));
    }
    return g_strdup_printf(_("RSS is %s: %s."), rss, parts->str);
}

char *mv_describe_old_blocks_problem(const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    const MvScan *scan = process->leaks.scan, *refused = process->leaks.refused;
    const char *cause = scan && scan->shortfall ? scan->shortfall
                        : refused               ? refused->refusal
                                                : NULL;
    g_autofree char *name = mv_describe_process(info);
    g_autofree char *reason = mv_make_printable(cause ? cause : _("no scan has listed them"));
    if (info->lacks_old_blocks && info->is_inspected)
        return g_strdup_printf(_("The heap of %s was not seen: %s."), name, reason);
    if (info->lacks_old_blocks && info->origin != MT_ORIGIN_FORK)
        return g_strdup_printf(_("The blocks that %s allocated before attaching are in no figure, "
                                 "and no block is called leaked: %s."),
                               name, reason);
    return scan && scan->was_not_paused
               ? g_strdup_printf(_("The heap of %s was read while it ran, so no block is called "
                                   "leaked. A scan with a pause was not possible: %s."),
                                 name, reason)
               : NULL;
}
