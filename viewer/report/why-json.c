#include "viewer/report/why.h"

enum { MAX_PATHS = 20 };

static void set_place(JsonObject *object, const MvFrame *frame)
{
    mv_json_set_text_or_null(object, "file", frame ? frame->file : NULL);
    mv_json_set_number_or_null(object, "line", frame && frame->line, frame ? frame->line : 0);
}

static void set_holder(JsonObject *object, const MvHolder *holder)
{
    static const char *const kinds[] = { "variable",     "stack",        "thread_local",
                                         "mapping",      "other_memory", "kernel",
                                         "unknown_heap", "blocks",       "other_blocks" };
    const char *name = holder->frame ? holder->frame->name : NULL;
    json_object_set_string_member(object, "kind", kinds[holder->kind]);
    mv_json_set_text_or_null(object, "name",
                             name && holder->kind == MV_HOLDER_VARIABLE && holder->frame->has_symbol
                                 ? holder->text
                                 : name);
    json_object_set_string_member(object, "text", holder->text);
    set_place(object, holder->frame);
    mv_json_set_text_or_null(object, "class", holder->class_name);
    json_object_set_boolean_member(object, "linked", holder->is_linked);
    mv_json_set_number_or_null(object, "offset", holder->offset != 0, holder->offset - 1);
}

static void set_steps(JsonObject *object, const GArray *steps)
{
    JsonArray *array = mv_json_set_array(object, "steps");
    for (guint i = 0; i < steps->len; i++)
        set_holder(mv_json_add_object(array), &g_array_index(steps, MvHolder, i));
}

void mv_json_set_why(JsonObject *object, const char *name, const MvWhy *why)
{
    if (!why) {
        json_object_set_null_member(object, name);
        return;
    }
    object = mv_json_set_object(object, name);
    mv_json_set_seconds(object, "seconds", why->tick);
    mv_json_set_number(object, "bytes", why->bytes);
    mv_json_set_number(object, "blocks", why->blocks);
    mv_json_set_number(object, "retained_bytes", why->retained_bytes);
    json_object_set_boolean_member(object, "retained_lower_bound", why->is_retained_lower_bound);
    json_object_set_boolean_member(object, "estimated", why->is_estimate);
    json_object_set_boolean_member(object, "partial", why->is_partial);
    mv_json_set_text_or_null(object, "preview_text", why->preview);
    JsonArray *paths = mv_json_set_array(object, "paths");
    for (guint i = 0; i < MIN(why->paths->len, MAX_PATHS); i++) {
        const MvHolderPath *path = &g_array_index(why->paths, MvHolderPath, i);
        JsonObject *item = mv_json_add_object(paths);
        mv_json_set_number(item, "bytes", path->bytes);
        mv_json_set_number(item, "blocks", path->blocks);
        set_steps(item, path->steps);
    }
    JsonArray *referrers = mv_json_set_array(object, "referrers");
    for (guint i = 0; i < why->referrers->len; i++) {
        const MvReferrer *referrer = &g_array_index(why->referrers, MvReferrer, i);
        JsonObject *item = mv_json_add_object(referrers);
        set_holder(item, &referrer->holder);
        mv_json_set_number(item, "bytes", referrer->bytes);
        json_object_set_double_member(item, "share", referrer->share);
    }
}

void mv_json_set_cycle(JsonObject *object, const char *name, const MvCycle *cycle)
{
    if (!cycle) {
        json_object_set_null_member(object, name);
        return;
    }
    object = mv_json_set_object(object, name);
    mv_json_set_number(object, "count", cycle->count);
    set_steps(object, cycle->steps);
}

void mv_json_set_pins(JsonObject *object, const MvHolders *holders)
{
    g_autoptr(GArray) pins = mv_holders_list_pins(holders);
    JsonArray *array = mv_json_set_array(object, "pins");
    for (guint i = 0; i < pins->len; i++) {
        const MvPin *pin = &g_array_index(pins, MvPin, i);
        JsonObject *item = mv_json_add_object(array);
        mv_json_set_number(item, "pinned_bytes", pin->pinned_bytes);
        mv_json_set_number(item, "blocks", pin->blocks);
        mv_json_set_stack(item, pin->node, holders->frame_filter);
    }
}

void mv_write_why_json(const GArray *functions, FILE *out)
{
    g_autoptr(JsonObject) document = json_object_new();
    JsonArray *array = mv_json_set_array(document, "functions");
    for (guint i = 0; i < functions->len; i++) {
        const MvFunctionHolders *function = &g_array_index(functions, MvFunctionHolders, i);
        JsonObject *item = mv_json_add_object(array);
        json_object_set_string_member(item, "function", function->frame->name);
        set_place(item, function->frame);
        mv_json_set_number(item, "pid", function->process->info.pid);
        mv_json_set_number(item, "serial", function->process->info.serial);
        mv_json_set_why(item, "holders", function->why);
        mv_json_set_number(item, "leaked_bytes", function->leaked_bytes);
        mv_json_set_cycle(item, "cycle", function->cycle);
        mv_json_set_number(item, "pinned_bytes", function->pinned_bytes);
    }
    mv_json_write(document, out);
}
