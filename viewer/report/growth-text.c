/* The text report's part on what keeps growing. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/report-stacks.h"

#include <glib/gi18n.h>

enum { MAX_GROWERS = 10, MAX_BALANCES = 3 };

typedef struct {
    const MvGrower *grower;
    const MvProcessResult *process;
} Ranked;

static void write_grower(const MvResult *result, const Ranked *entry, guint rank,
                         const MvFrameFilter *frame_filter, FILE *out)
{
    const MvGrower *grower = entry->grower;
    g_autofree char *rate = mv_describe_grower_rate(grower);
    g_autofree char *rises = mv_describe_rises(grower);
    g_autofree char *name = mv_describe_process(&entry->process->info);
    fprintf(out, "\n  %u. %s (%s)", rank, rate, mv_describe_grower_kind(grower, entry->process));
    if (result->processes->len > 1)
        fprintf(out, _(" in %s"), name);
    fprintf(out, "\n     %s\n", rises);
    g_autoptr(GPtrArray) remarks = mv_list_grower_remarks(grower, entry->process, frame_filter);
    for (guint i = 0; i < remarks->len; i++)
        fprintf(out, "     %s\n", (const char *)remarks->pdata[i]);
    g_autofree char *group = mv_describe_grower_group(grower, frame_filter);
    if (group)
        fprintf(out, "     %s\n", group);
    if (grower->shares)
        mv_write_stack(grower->node, frame_filter, out);
}

static int compare_rates(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const Ranked *)a)->grower->bytes_per_hour,
                         ((const Ranked *)b)->grower->bytes_per_hour);
}

static GArray *rank_growers(const MvResult *result, gboolean of_counts)
{
    GArray *ranking = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        const GArray *list = of_counts ? process->growth.counts : process->growth.list;
        for (guint j = 0; !process->growth.is_earlier_life && j < list->len; j++)
            g_array_append_vals(ranking, &(Ranked){ &g_array_index(list, MvGrower, j), process },
                                1);
    }
    g_array_sort(ranking, compare_rates);
    return ranking;
}

static void write_ranking(const MvResult *result, const GArray *ranking, FILE *out)
{
    for (guint i = 0; i < MIN(ranking->len, MAX_GROWERS); i++)
        write_grower(result, &g_array_index(ranking, Ranked, i), i + 1, result->frame_filter, out);
    if (ranking->len > MAX_GROWERS) {
        guint rest = ranking->len - MAX_GROWERS;
        fprintf(out,
                ngettext("\n  %u slower stack is not listed; export --metric growth has all.\n",
                         "\n  %u slower stacks are not listed; export --metric growth has all.\n",
                         rest),
                rest);
    }
}

static void write_balance(const MvProcessResult *process, FILE *out)
{
    const MvBalance *balance = &process->growth.balance;
    g_autofree char *heading = mv_describe_balance(process);
    fprintf(out, "\n  %s\n", heading);
    for (MvCause cause = 0; cause < MV_CAUSES; cause++) {
        guint64 size = (guint64)ABS(balance->causes[cause]);
        g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, size);
        g_autofree char *signed_rate =
            g_strconcat(balance->causes[cause] < 0 ? "-" : "", rate, NULL);
        if (size > balance->trend.bytes_per_hour / 200)
            fprintf(out, "    %14s  %s\n", signed_rate, mv_describe_cause(cause));
    }
}

/* For the processes of the fastest growers. */
static void write_balances(const GArray *ranking, FILE *out)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ranking->len && g_hash_table_size(seen) < MAX_BALANCES; i++) {
        const MvProcessResult *process = g_array_index(ranking, Ranked, i).process;
        if (process->growth.balance.state == MV_CHARGE_GROWS &&
            g_hash_table_add(seen, (gpointer)process))
            write_balance(process, out);
    }
}

static void write_other_lives(const MvResult *result, FILE *out)
{
    guint count = 0;
    for (guint i = 0; i < result->processes->len; i++)
        count += g_array_index(result->processes, MvProcessResult, i).growth.is_earlier_life;
    if (count) {
        fprintf(
            out,
            ngettext(
                "  %u process that grew at another time is not added; --pid or --json shows it.\n",
                "  %u processes that grew at other times are not added; --pid or --json shows "
                "them.\n",
                count),
            count);
    }
}

void mv_write_growth(const MvResult *result, FILE *out)
{
    g_autofree char *total = mv_describe_total(result, MV_METRIC_GROWTH);
    if (result->knows_growth)
        fprintf(out, "\n%s: %s\n", mv_metric_title(MV_METRIC_GROWTH), total);
    else if (result->processes->len)
        fprintf(out, "\n%s.\n", total);
    write_other_lives(result, out);
    g_autoptr(GArray) bytes = rank_growers(result, FALSE);
    write_ranking(result, bytes, out);
    write_balances(bytes, out);
    g_autoptr(GArray) counts = rank_growers(result, TRUE);
    if (counts->len)
        fprintf(out, "\n%s\n", _("Descriptors and threads that keep growing"));
    write_ranking(result, counts, out);
}
