/* Writes Callgrind's format. As there, "f'2" is f within itself, which keeps f's total right. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/export/common.h"

typedef struct {
    const MvFrame *frame;
    gboolean is_nested;
} Place;

/* What one line costs by itself, or through what it calls. */
typedef struct {
    Place place;
    Place callee; /* Its frame is NULL for the line's own cost. */
    guint64 value;
    guint64 blocks;
} Cost;

typedef struct {
    FILE *out;
    gboolean has_blocks;
    MvNumbering modules;
    MvNumbering files;
    MvNumbering functions;
} Writer;

static guint hash_cost(gconstpointer data)
{
    const Cost *cost = data;
    return mv_hash_number(31 * (guint64)(guintptr)cost->place.frame + (guintptr)cost->callee.frame);
}

static gboolean is_same_place(Place a, Place b)
{
    return a.frame == b.frame && a.is_nested == b.is_nested;
}

static gboolean is_same_cost(gconstpointer a, gconstpointer b)
{
    const Cost *left = a, *right = b;
    return is_same_place(left->place, right->place) && is_same_place(left->callee, right->callee);
}

static void charge(GHashTable *set, GPtrArray *costs, Cost key, const MvStackValue *row)
{
    Cost *cost = g_hash_table_lookup(set, &key);
    if (!cost) {
        cost = g_new(Cost, 1);
        *cost = key;
        g_hash_table_add(set, cost);
        g_ptr_array_add(costs, cost);
    }
    cost->value += row->value;
    cost->blocks += row->blocks;
}

static GPtrArray *list_costs(const MvResult *result, const GArray *rows)
{
    GPtrArray *costs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) set = g_hash_table_new(hash_cost, is_same_cost);
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const MvStackValue *row = &g_array_index(rows, MvStackValue, i);
        g_autoptr(GArray) stack = mv_frame_filter_stack(result->frame_filter, row->node);
        Place caller = { 0 };
        for (guint depth = stack->len; depth--;) {
            const MvFrame *frame = g_array_index(stack, MvStackFrame, depth).frame;
            Place place = { frame, !g_hash_table_add(callers, (char *)frame->name) };
            if (caller.frame)
                charge(set, costs, (Cost){ .place = caller, .callee = place }, row);
            caller = place;
        }
        charge(set, costs, (Cost){ .place = caller }, row);
        g_hash_table_remove_all(callers);
    }
    return costs;
}

/* A name is spelled out once. Having a number also keeps one like "(1) x" from being misread. */
static void write_name(const Writer *self, const char *prefix, const char *field,
                       MvNumbering *numbering, const char *name)
{
    gboolean is_new;
    guint number = mv_numbering_get(numbering, name && *name ? name : "???", &is_new);
    fprintf(self->out, "%s%s=(%u)%s%s\n", prefix, field, number, is_new ? " " : "",
            is_new ? (char *)numbering->keys->pdata[number - 1] : "");
}

static void write_place(Writer *self, const char *prefix, Place place, gboolean needs_file)
{
    g_autofree char *name = g_strconcat(place.frame->name, place.is_nested ? "'2" : "", NULL);
    write_name(self, prefix, "ob", &self->modules, place.frame->module_path);
    if (needs_file)
        write_name(self, prefix, "fl", &self->files, place.frame->file);
    write_name(self, prefix, "fn", &self->functions, name);
}

static void write_amounts(const Writer *self, guint64 value, guint64 blocks)
{
    fprintf(self->out, " %" G_GUINT64_FORMAT, value);
    if (self->has_blocks)
        fprintf(self->out, " %" G_GUINT64_FORMAT, blocks);
    putc('\n', self->out);
}

static void write_cost(Writer *self, const Cost *cost)
{
    putc('\n', self->out);
    write_place(self, "", cost->place, TRUE);
    if (cost->callee.frame) {
        write_place(self, "c", cost->callee, cost->callee.frame->file != cost->place.frame->file);
        /* Calls are not traced, and with a count of 0 readers take the cost for the line's own. */
        fprintf(self->out, "calls=%" G_GUINT64_FORMAT " %u\n", MAX(cost->blocks, 1),
                cost->callee.frame->line);
    }
    fprintf(self->out, "%u", cost->place.frame->line);
    write_amounts(self, cost->value, cost->blocks);
}

static void write_heading(const Writer *self, const MvWriteOptions *what, const GArray *rows)
{
    g_autofree char *command = mv_describe_command(what->result);
    g_autofree char *event = g_strdup(mv_result_metric_name(what->result, what->metric));
    g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    const char *blocks = mv_metric_is_sampled(what->metric) ? " samples" : " blocks";
    fprintf(self->out,
            "# callgrind format\nversion: 1\ncreator: memview %s\ncmd: %s\npositions: line\n"
            "events: %s%s\nsummary:",
            PACKAGE_VERSION, command, event, self->has_blocks ? blocks : "");
    MvStackValue sum = { 0 };
    for (guint i = 0; i < rows->len; i++) {
        sum.value += g_array_index(rows, MvStackValue, i).value;
        sum.blocks += g_array_index(rows, MvStackValue, i).blocks;
    }
    write_amounts(self, sum.value, sum.blocks);
}

gboolean mv_write_callgrind(const MvWriteOptions *what, FILE *out, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) rows = mv_sum_stacks(what->result, what->metric);
    g_autoptr(GPtrArray) costs = list_costs(what->result, rows);
    Writer self = { .out = out, .has_blocks = mv_metric_has_blocks(what->metric) };
    mv_numbering_init(&self.modules);
    mv_numbering_init(&self.files);
    mv_numbering_init(&self.functions);
    write_heading(&self, what, rows);
    for (guint i = 0; i < costs->len; i++)
        write_cost(&self, costs->pdata[i]);
    mv_numbering_clear(&self.modules);
    mv_numbering_clear(&self.files);
    mv_numbering_clear(&self.functions);
    return TRUE;
}
