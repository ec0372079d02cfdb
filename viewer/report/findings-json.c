#include "viewer/report/findings-json.h"
#include "viewer/analysis/query/forecast.h"
#include "viewer/report/why.h"

enum { MAX_LEAKS = 100, MAX_HELD = 10, MAX_GROWERS = 100, MAX_GENERATION_STACKS = 10 };

static const char *const classes[] = { "direct", "indirect", "interior" };
static const char *const cause_names[MV_CAUSES] = { "heap",         "allocator", "mapping",
                                                    "thread_stack", "stack",     "shared",
                                                    "unexplained" };
static const char *const causes[] = { "request", "timer", "exit",   "low_memory",
                                      "exec",    "stop",  "growth", "attach" };

const char *mv_confidence_name(MvConfidence confidence)
{
    static const char *const names[] = { "low", "medium", "high" };
    return names[confidence];
}

static void set_scan(JsonObject *process, const MvLeaks *leaks)
{
    const MvScan *scan = leaks->scan;
    mv_json_set_text_or_null(process, "scan_refusal",
                             leaks->refused ? leaks->refused->refusal : NULL);
    if (!scan) {
        json_object_set_null_member(process, "scan");
        return;
    }
    JsonObject *object = mv_json_set_object(process, "scan");
    mv_json_set_seconds(object, "seconds", scan->tick);
    mv_json_set_text_or_null(object, "cause",
                             scan->cause < G_N_ELEMENTS(causes) ? causes[scan->cause] : NULL);
    json_object_set_double_member(object, "pause_seconds", (double)scan->pause_us / G_USEC_PER_SEC);
    mv_json_set_number(object, "blocks", scan->blocks);
    for (guint class = 0; class < MV_LEAK_CLASSES; class ++) {
        g_autofree char *bytes = g_strconcat(classes[class], "_bytes", NULL);
        g_autofree char *blocks = g_strconcat(classes[class], "_blocks", NULL);
        mv_json_set_number(object, bytes, leaks->bytes[class]);
        mv_json_set_number(object, blocks, leaks->blocks[class]);
    }
    json_object_set_boolean_member(object, "threads_ran", scan->threads_ran);
    json_object_set_boolean_member(object, "lower_bound", scan->is_lower_bound);
    json_object_set_boolean_member(object, "estimated", scan->is_estimate);
    json_object_set_boolean_member(object, "paused", !scan->was_not_paused);
    mv_json_set_text_or_null(object, "shortfall", scan->shortfall);
}

/* As text, since many readers of JSON keep only 53 bits of a number. */
static void set_address(JsonObject *object, guint64 address)
{
    g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
    json_object_set_string_member(object, "address", text);
}

static JsonObject *add_leak(JsonArray *array, const MvLeak *leak, const MvFrameFilter *frame_filter)
{
    JsonObject *object = mv_json_add_object(array);
    json_object_set_string_member(object, "class", classes[leak->class]);
    mv_json_set_number(object, "bytes", leak->bytes);
    mv_json_set_number(object, "blocks", leak->blocks);
    set_address(object, leak->example ? leak->example->address : 0);
    g_autoptr(GString) preview = g_string_new(NULL);
    for (guint i = 0; leak->example && i < leak->example->preview_bytes; i++)
        g_string_append_printf(preview, "%02x", leak->example->preview[i]);
    mv_json_set_text_or_null(object, "preview", preview->len ? preview->str : NULL);
    mv_json_set_stack(object, leak->node, frame_filter);
    return object;
}

static void set_leaks(JsonObject *process, const GArray *list, const MvHolders *holders)
{
    const MvFrameFilter *frame_filter = holders->frame_filter;
    JsonArray *array = mv_json_set_array(process, "leaks");
    for (guint i = 0; i < list->len && json_array_get_length(array) < MAX_LEAKS;) {
        const MvLeak *leak = &g_array_index(list, MvLeak, i);
        JsonObject *object = add_leak(array, leak, frame_filter);
        mv_json_set_number(object, "held_bytes", leak->held_bytes);
        mv_json_set_number(object, "held_blocks", leak->held_blocks);
        g_autoptr(MvCycle) cycle = mv_holders_find_cycle(holders, leak->node);
        mv_json_set_cycle(object, "cycle", cycle);
        JsonArray *holds = mv_json_set_array(object, "holds");
        for (guint held = 1; held <= MIN(leak->held_count, MAX_HELD); held++)
            add_leak(holds, leak + held, frame_filter);
        i += 1 + leak->held_count;
    }
}

void mv_json_set_trend(JsonObject *object, const MvGrower *grower)
{
    mv_json_set_number(object, "bytes_per_hour", grower->bytes_per_hour);
    mv_json_set_number(object, "bytes", grower->bytes);
    mv_json_set_seconds(object, "since_seconds", grower->since_tick);
    mv_json_set_number(object, "rises", grower->rises);
    json_object_set_string_member(object, "confidence", mv_confidence_name(grower->confidence));
}

static void set_stacks(JsonObject *object, const MvGrower *grower,
                       const MvFrameFilter *frame_filter)
{
    json_object_set_boolean_member(object, "idle", grower->is_idle);
    mv_json_set_number(object, "stacks", grower->stack_count);
    if (grower->shares)
        mv_json_set_stack(object, grower->node, frame_filter);
    else
        mv_json_set_array(object, "stack");
}

static void set_holders(JsonObject *object, const MvGrower *grower, const MvHolders *holders)
{
    guint count = grower->shares ? grower->shares->len : 0;
    g_autofree guint32 *nodes = g_new(guint32, count);
    for (guint i = 0; i < count; i++)
        nodes[i] = g_array_index(grower->shares, MvShare, i).node;
    g_autoptr(MvWhy) why = mv_holders_explain(holders, nodes, count);
    mv_json_set_why(object, "holders", why);
}

static void set_growers(JsonObject *process, const GArray *list, const MvHolders *holders)
{
    JsonArray *array = mv_json_set_array(process, "growers");
    for (guint i = 0; i < MIN(list->len, MAX_GROWERS); i++) {
        const MvGrower *grower = &g_array_index(list, MvGrower, i);
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "kind",
                                      grower->shares ? mt_site_kind(grower->kind)->name
                                                     : cause_names[grower->cause]);
        mv_json_set_trend(object, grower);
        set_stacks(object, grower, holders->frame_filter);
        set_holders(object, grower, holders);
        mv_json_set_number(object, "gained_bytes", grower->gained_bytes);
        mv_json_set_number(object, "charged_bytes_per_hour", grower->charged_per_hour);
        mv_json_set_number(object, "address_space_bytes_per_hour", grower->address_space_per_hour);
    }
}

static void set_count_growers(JsonObject *process, const GArray *list,
                              const MvFrameFilter *frame_filter)
{
    JsonArray *array = mv_json_set_array(process, "count_growers");
    for (guint i = 0; i < MIN(list->len, MAX_GROWERS); i++) {
        const MvGrower *grower = &g_array_index(list, MvGrower, i);
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "kind", mt_site_kind(grower->kind)->name);
        mv_json_set_number(object, "per_hour", grower->bytes_per_hour);
        mv_json_set_number(object, "count", grower->bytes);
        mv_json_set_seconds(object, "since_seconds", grower->since_tick);
        json_object_set_string_member(object, "confidence", mv_confidence_name(grower->confidence));
        set_stacks(object, grower, frame_filter);
    }
}

static void set_balance(JsonObject *process, const MvGrowth *growth)
{
    static const char *const states[] = { NULL, "level", "unsteady", "grows" };
    const MvBalance *balance = &growth->balance;
    json_object_set_boolean_member(process, "growth_is_added", !growth->is_earlier_life);
    if (balance->state == MV_CHARGE_UNMEASURED) {
        json_object_set_null_member(process, "balance");
        return;
    }
    gboolean grows = balance->state == MV_CHARGE_GROWS;
    JsonObject *object = mv_json_set_object(process, "balance");
    json_object_set_string_member(object, "state", states[balance->state]);
    mv_json_set_number(object, "bytes_per_hour", grows ? balance->trend.bytes_per_hour : 0);
    mv_json_set_number(object, "gained_bytes",
                       grows ? balance->trend.gained_bytes : balance->rise_bytes);
    json_object_set_boolean_member(object, "estimated", balance->is_estimate);
    JsonObject *rates = mv_json_set_object(object, "causes");
    for (MvCause cause = 0; cause < MV_CAUSES; cause++)
        json_object_set_int_member(rates, cause_names[cause], balance->causes[cause]);
}

static void set_generations(JsonObject *process, const GArray *list,
                            const MvFrameFilter *frame_filter)
{
    JsonArray *array = mv_json_set_array(process, "generations");
    for (guint i = 0; i < list->len; i++) {
        const MvGeneration *generation = &g_array_index(list, MvGeneration, i);
        JsonObject *object = mv_json_add_object(array);
        mv_json_set_number(object, "number", generation->number);
        mv_json_set_number(object, "live_bytes", generation->live_bytes);
        mv_json_set_number(object, "live_blocks", generation->live_blocks);
        mv_json_set_number(object, "mapped_bytes", generation->mapped_bytes);
        JsonArray *stacks = mv_json_set_array(object, "stacks");
        for (guint j = 0; j < MIN(generation->stack_count, MAX_GENERATION_STACKS); j++) {
            const MvSurvivors *row = &generation->stacks[j];
            JsonObject *item = mv_json_add_object(stacks);
            json_object_set_string_member(item, "kind", mt_site_kind(row->kind)->name);
            mv_json_set_number(item, "bytes", row->bytes);
            mv_json_set_number_or_null(item, "blocks", mt_site_kind(row->kind)->counts_blocks,
                                       row->blocks);
            mv_json_set_stack(item, row->node, frame_filter);
        }
    }
}

static void set_rss(JsonObject *process, const MvResidency *residency)
{
    static const char *const names[MV_RSS_PARTS] = {
        "blocks_bytes", "overhead_bytes", "free_bytes",     "mappings_bytes",
        "stacks_bytes", "files_bytes",    "profiler_bytes", "other_bytes",
    };
    if (!residency) {
        json_object_set_null_member(process, "rss");
        return;
    }
    JsonObject *object = mv_json_set_object(process, "rss");
    mv_json_set_seconds(object, "seconds", residency->tick);
    mv_json_set_number(object, "rss_bytes", residency->rss_bytes);
    mv_json_set_number(object, "heap_bytes", residency->heap_bytes);
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        mv_json_set_number_or_null(object, names[part], (residency->known_parts >> part & 1) != 0,
                                   residency->parts[part]);
    }
}

static void set_heap_map(JsonObject *process, const MvResidency *residency)
{
    if (!residency || !residency->cells->len) {
        json_object_set_null_member(process, "heap_map");
        return;
    }
    JsonObject *object = mv_json_set_object(process, "heap_map");
    mv_json_set_number(object, "cell_bytes", residency->cell_bytes);
    JsonArray *runs = mv_json_set_array(object, "runs"), *live = NULL;
    const MvHeapCell *cells = (const MvHeapCell *)residency->cells->data;
    for (guint i = 0; i < residency->cells->len; i++) {
        if (!i || cells[i].number != cells[i - 1].number + 1) {
            JsonObject *run = mv_json_add_object(runs);
            set_address(run, cells[i].number * residency->cell_bytes);
            live = mv_json_set_array(run, "live_bytes");
        }
        json_array_add_int_element(live, (gint64)MIN(cells[i].live_bytes, G_MAXINT64));
    }
}

static void set_marks(JsonObject *report, const GArray *marks)
{
    JsonArray *array = mv_json_set_array(report, "marks");
    for (guint i = 0; i < marks->len; i++) {
        const MvNote *mark = &g_array_index(marks, MvNote, i);
        JsonObject *object = mv_json_add_object(array);
        mv_json_set_number(object, "number", i + 1);
        mv_json_set_seconds(object, "seconds", mark->tick);
        json_object_set_string_member(object, "label", mark->text);
        mv_json_set_number_or_null(object, "serial", mark->process != 0, mark->process);
    }
}

/* A built-in rule is listed only if it hid something. */
static void set_suppressions(JsonObject *report, const GArray *list)
{
    JsonArray *array = mv_json_set_array(report, "suppressions");
    for (guint i = 0; i < list->len; i++) {
        const MvSuppressedCounts *hidden = &g_array_index(list, MvSuppressedCounts, i);
        const MvSuppression *rule = hidden->rule;
        if (!rule->file && !hidden->blocks && !hidden->bytes_per_hour)
            continue;
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "pattern", rule->pattern);
        mv_json_set_text_or_null(object, "file", rule->file);
        mv_json_set_number_or_null(object, "line", rule->file != NULL, rule->line);
        mv_json_set_number(object, "bytes", hidden->bytes);
        mv_json_set_number(object, "blocks", hidden->blocks);
        mv_json_set_number(object, "bytes_per_hour", hidden->bytes_per_hour);
    }
}

void mv_json_set_common_findings(JsonObject *report, const MvResult *result)
{
    guint64 ticks_left = mv_result_ticks_left(result);
    mv_json_set_number_or_null(report, "available_bytes", result->available_bytes != 0,
                               result->available_bytes);
    mv_json_set_number_or_null(report, "profiler_bytes", result->profiler_bytes != 0,
                               result->profiler_bytes);
    mv_json_set_number_or_null(report, "seconds_to_exhaustion", ticks_left != 0,
                               ticks_left / MT_TICKS_PER_SECOND);
    set_marks(report, result->marks);
    mv_json_set_number(report, "lost_marks", result->lost_marks);
    set_suppressions(report, result->suppressor.hidden);
}

void mv_json_set_findings(JsonObject *object, const MvProcessResult *process,
                          const MvFrameFilter *frame_filter)
{
    set_scan(object, &process->leaks);
    set_leaks(object, process->leaks.list, &process->holders);
    mv_json_set_pins(object, &process->holders);
    set_growers(object, process->growth.list, &process->holders);
    set_count_growers(object, process->growth.counts, frame_filter);
    set_balance(object, &process->growth);
    set_generations(object, process->generations.list, frame_filter);
    set_rss(object, process->residency);
    set_heap_map(object, process->residency);
}
