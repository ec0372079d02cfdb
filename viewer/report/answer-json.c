#include "viewer/report/answer-json.h"

#include "common/size-groups.h"
#include "viewer/analysis/describe/caveats.h"
#include "viewer/analysis/describe/finding-text.h"
#include "viewer/analysis/frames/group-names.h"
#include "viewer/report/findings-json.h"
#include "viewer/report/why.h"

enum { MAX_FINDINGS = 100, MAX_GROUPS = 100 };

static const char *const kinds[MV_FINDING_KINDS] = {
    [MV_FINDING_THREADS] = "threads",
    [MV_FINDING_DESCRIPTORS] = "descriptors",
    [MV_FINDING_CYCLE] = "cycle",
    [MV_FINDING_LEAK] = "leak",
    [MV_FINDING_FRAGMENTATION] = "fragmentation",
    [MV_FINDING_GROWTH] = "growth",
    [MV_FINDING_IN_USE] = "in_use",
    [MV_FINDING_HELD] = "held",
    [MV_FINDING_UNSEEN] = "unseen",
    [MV_FINDING_DEVICE] = "device",
};

static void set_place(JsonObject *object, const MvPart *lead, const MvFrameFilter *frame_filter)
{
    const MvFrame *frame = lead->frame;
    mv_json_set_text_or_null(object, "function", frame ? frame->name : NULL);
    mv_json_set_text_or_null(object, "module", frame ? frame->module : NULL);
    mv_json_set_text_or_null(object, "file", frame ? frame->file : NULL);
    mv_json_set_number_or_null(object, "line", frame && frame->line, frame ? frame->line : 0);
    mv_json_set_number_or_null(object, "serial", lead->process != NULL,
                               lead->process ? lead->process->info.serial : 0);
    if (frame)
        mv_json_set_stack(object, lead->node, frame_filter);
    else
        mv_json_set_array(object, "stack");
}

static void set_figures(JsonObject *object, const MvFinding *finding)
{
    mv_json_set_number(object, "processes", finding->process_count);
    mv_json_set_number(object, "size_bytes", finding->size_bytes);
    mv_json_set_number(object, "bytes_per_hour", finding->per_hour[MT_UNIT_BYTES]);
    mv_json_set_number(object, "descriptors_per_hour", finding->per_hour[MT_UNIT_DESCRIPTORS]);
    mv_json_set_number(object, "threads_per_hour", finding->per_hour[MT_UNIT_THREADS]);
    mv_json_set_number(object, "leaked_bytes", finding->leaked_bytes);
    mv_json_set_number(object, "leaked_blocks", finding->leaked_blocks);
    mv_json_set_number(object, "wasted_bytes", finding->wasted_bytes);
    mv_json_set_text_or_null(object, "confidence",
                             finding->trend ? mv_confidence_name(finding->trend->confidence)
                                            : NULL);
}

static void set_words(JsonObject *object, const MvFinding *finding, const MvResult *result)
{
    g_autoptr(MvFindingText) text = mv_describe_finding(finding, result);
    json_object_set_string_member(object, "subject", text->subject);
    json_object_set_string_member(object, "verdict", text->verdict);
    JsonArray *details = mv_json_set_array(object, "details");
    for (guint i = 0; i < text->details->len; i++)
        json_array_add_string_element(details,
                                      g_array_index(text->details, MvFindingDetail, i).text);
}

static void set_holders(JsonObject *object, const MvFinding *finding)
{
    g_autoptr(MvWhy) why = mv_finding_explain(finding);
    g_autoptr(MvCycle) cycle = mv_finding_find_cycle(finding);
    mv_json_set_why(object, "holders", why);
    mv_json_set_cycle(object, "cycle", cycle);
}

static void set_old_blocks(JsonObject *object, const MvFinding *finding, const MvResult *result)
{
    static const char *const holdings[] = { "path", "leaked", "unreached", "unknown" };
    static const char *const matches[] = { NULL, "size", "size_and_holder" };
    JsonArray *array = mv_json_set_array(object, "old_groups");
    for (guint i = 0; i < finding->parts->len; i++) {
        const MvOldGroups *old = g_array_index(finding->parts, MvPart, i).old;
        for (guint j = 0; old && j < old->groups->len && json_array_get_length(array) < MAX_GROUPS;
             j++) {
            const MvHeldStack *group = &g_array_index(old->groups, MvHeldStack, j);
            const guint64 sizes = mv_nodes_size_group(result->capture->nodes, group->node);
            g_autofree char *class = mv_name_group_class(result->query.resolver, group->node);
            JsonObject *entry = mv_json_add_object(array);
            mv_json_set_number(entry, "bytes", group->bytes);
            mv_json_set_number(entry, "blocks", group->blocks);
            mv_json_set_number(entry, "least_size", mt_size_group_least(sizes));
            mv_json_set_number(entry, "most_size", mt_size_group_most(sizes));
            mv_json_set_text_or_null(entry, "class", class);
            json_object_set_string_member(entry, "holding", holdings[old->holding]);
            mv_json_set_text_or_null(entry, "match", matches[old->match]);
        }
    }
}

void mv_json_set_answer(JsonObject *report, const MvResult *result)
{
    g_autoptr(GPtrArray) findings = mv_list_findings(result);
    JsonArray *array = mv_json_set_array(report, "findings");
    for (guint i = 0; i < MIN(findings->len, MAX_FINDINGS); i++) {
        const MvFinding *finding = findings->pdata[i];
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "kind", kinds[finding->kind]);
        set_figures(object, finding);
        set_words(object, finding, result);
        set_holders(object, finding);
        set_old_blocks(object, finding, result);
        set_place(object, finding->lead, result->frame_filter);
    }
    g_autoptr(GArray) caveats = mv_list_caveats(result, findings);
    array = mv_json_set_array(report, "caveats");
    for (guint i = 0; i < caveats->len; i++) {
        const MvCaveat *caveat = &g_array_index(caveats, MvCaveat, i);
        if (!caveat->is_all_clear)
            json_array_add_string_element(array, caveat->text);
    }
}
