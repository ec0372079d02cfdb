/* Adds up the growth of a result's processes. */
#include "viewer/analysis/query/tally.h"

static MvProcessResult *process_at(const MvResult *result, guint index)
{
    return &g_array_index(result->processes, MvProcessResult, index);
}

static gboolean grows(const MvProcessResult *process)
{
    return process->growth.list->len || process->growth.counts->len;
}

static gboolean lives_at(const MvProcessResult *process, guint64 tick)
{
    return process->growth.from_tick <= tick &&
           (tick < process->growth.to_tick || process->info.end == MT_END_RUNNING);
}

/* `lives` are the growing processes of one program. Those that lived at the moment when it grew
 * fastest stand for it. A later moment wins unless it was much slower, so that it names a process
 * that can still be looked at. */
static void choose_lives(GPtrArray *lives)
{
    guint64 chosen_tick = 0;
    double fastest = 0;
    g_autofree double *rates = g_new0(double, lives->len);
    for (guint i = 0; i < lives->len; i++) {
        guint64 tick = ((MvProcessResult *)lives->pdata[i])->growth.from_tick;
        for (guint j = 0; j < lives->len; j++) {
            const MvProcessResult *other = lives->pdata[j];
            rates[i] +=
                lives_at(other, tick) ? (double)mv_growth_total(&other->growth, MT_UNIT_BYTES) : 0;
        }
        fastest = MAX(fastest, rates[i]);
    }
    for (guint i = 0; i < lives->len; i++) {
        if (rates[i] >= fastest * 0.9)
            chosen_tick = MAX(chosen_tick, ((MvProcessResult *)lives->pdata[i])->growth.from_tick);
    }
    for (guint i = 0; i < lives->len; i++) {
        MvProcessResult *process = lives->pdata[i];
        process->growth.is_earlier_life = !lives_at(process, chosen_tick);
    }
}

static void find_earlier_lives(const MvResult *result)
{
    g_autoptr(GHashTable) programs =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < result->processes->len; i++) {
        MvProcessResult *process = process_at(result, i);
        if (!grows(process))
            continue;
        GPtrArray *lives = g_hash_table_lookup(programs, process->info.executable);
        if (!lives)
            g_hash_table_insert(programs, (gpointer)process->info.executable,
                                lives = g_ptr_array_new());
        g_ptr_array_add(lives, process);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, programs);
    for (gpointer lives; g_hash_table_iter_next(&iterator, NULL, &lives);)
        choose_lives(lives);
}

/* Rounds so that the values add up to the grower's rate. */
static void add_stacks(GArray *stacks, const MvGrower *grower, guint index)
{
    double sum = 0;
    guint64 given = 0;
    for (guint i = 0; grower->shares && i < grower->shares->len; i++) {
        const MvShare *share = &g_array_index(grower->shares, MvShare, i);
        sum += share->share * (double)grower->bytes_per_hour;
        MvStackValue stack = { share->node, index, mv_round_rate(sum) - given, 0 };
        given += stack.value;
        if (stack.value)
            g_array_append_val(stacks, stack);
    }
}

void mv_tally_growth(MvResult *result)
{
    find_earlier_lives(result);
    GArray *stacks = result->stacks[MV_METRIC_GROWTH];
    for (guint i = 0; i < result->processes->len; i++) {
        MvProcessResult *process = process_at(result, i);
        process->figures.metrics[MV_METRIC_GROWTH] =
            mv_growth_total(&process->growth, MT_UNIT_BYTES);
        if (process->growth.is_earlier_life)
            continue;
        result->figures.metrics[MV_METRIC_GROWTH] += process->figures.metrics[MV_METRIC_GROWTH];
        for (guint j = 0; stacks && j < process->growth.list->len; j++)
            add_stacks(stacks, &g_array_index(process->growth.list, MvGrower, j), i);
    }
}
