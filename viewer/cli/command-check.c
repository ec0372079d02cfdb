#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/thresholds.h"
#include "viewer/cli/commands.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/report-stacks.h"

#include "viewer/report/answer-text.h"
#include <glib/gi18n.h>

enum { GUILTY_STACKS = 5, MAX_DOUBTS = 5 };

typedef enum { PASSED, UNKNOWN, FAILED } Outcome;

/* Exact where rounding would hide the difference. */
static void print_outcome(Outcome outcome, MvThreshold kind, guint64 value, guint64 limit)
{
    g_autofree char *value_text = mv_threshold_format(kind, value);
    g_autofree char *limit_text = mv_threshold_format(kind, limit);
    const char *name = mv_threshold_name(kind);
    if (outcome == UNKNOWN) {
        printf(_("UNKNOWN: %s cannot be held against its limit of %s\n"), name, limit_text);
    } else if (outcome == PASSED) {
        printf(_("PASS: %s is %s, within the limit of %s\n"), name, value_text, limit_text);
    } else {
        g_autofree char *excess = mv_threshold_format(kind, value - limit);
        printf(_("FAIL: %s is %s, which is %s over the limit of %s\n"), name, value_text, excess,
               limit_text);
    }
}

static Outcome judge(const MvResult *result, MvThreshold kind, guint64 limit, GPtrArray *doubts)
{
    guint before = doubts->len;
    mv_threshold_list_doubts(result, kind, limit, doubts);
    guint64 value = mv_threshold_value(result, kind);
    /* A lost free makes a figure too high, unless a scan has checked it. Every other doubt can only
     * make it too low. */
    gboolean is_proven = value > limit && (kind == MV_THRESHOLD_LEAKED || !result->lost_events);
    Outcome outcome = is_proven ? FAILED : doubts->len > before ? UNKNOWN : PASSED;
    print_outcome(outcome, kind, value, limit);
    return outcome;
}

static gboolean is_guilty(const MvFinding *finding, const Outcome outcomes[MV_THRESHOLDS])
{
    const gboolean counts[MV_THRESHOLDS] = {
        [MV_THRESHOLD_LEAKED] = finding->leaked_bytes > 0,
        [MV_THRESHOLD_GROWTH] = finding->per_hour[MT_UNIT_BYTES] > 0,
        [MV_THRESHOLD_DESCRIPTORS_GROWTH] = finding->per_hour[MT_UNIT_DESCRIPTORS] > 0,
        [MV_THRESHOLD_THREADS_GROWTH] = finding->per_hour[MT_UNIT_THREADS] > 0,
    };
    for (MvThreshold kind = 0; finding->kind != MV_FINDING_DEVICE && kind < MV_THRESHOLDS; kind++) {
        if (counts[kind] && outcomes[kind] == FAILED)
            return TRUE;
    }
    return FALSE;
}

static void print_guilty(const MvResult *result, const Outcome outcomes[MV_THRESHOLDS])
{
    g_autoptr(GPtrArray) findings = mv_list_findings(result);
    g_autoptr(GPtrArray) guilty = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        if (is_guilty(findings->pdata[i], outcomes))
            g_ptr_array_add(guilty, findings->pdata[i]);
    }
    g_autoptr(MvAnswer) answer = mv_answer_new(guilty, result);
    mv_answer_write(answer, MV_ANSWER_LINES, stdout);
    if (outcomes[MV_THRESHOLD_PEAK] == FAILED)
        mv_write_heaviest_stacks(result, MV_METRIC_PEAK, GUILTY_STACKS, stdout);
}

static void print_doubts(const GPtrArray *doubts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < doubts->len && g_hash_table_size(seen) < MAX_DOUBTS; i++) {
        g_autofree char *line = g_strdup_printf(_("Cannot tell: %s"), (char *)doubts->pdata[i]);
        if (g_hash_table_add(seen, doubts->pdata[i]))
            mv_print_message(line);
    }
}

int mv_command_check(const MvOptions *options, char **operands, GError **error)
{
    if (!options->given_limits)
        return mv_usage_error(error,
                              _("Set a limit with --max-leaked, --max-peak or --max-growth"));
    g_autoptr(MvResult) result = mv_query_operand(options, operands, 1U << MV_METRIC_PEAK, error);
    if (!result)
        return MV_EXIT_BAD_INPUT;

    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    Outcome outcomes[MV_THRESHOLDS] = { PASSED }, worst = PASSED;
    for (MvThreshold kind = 0; kind < MV_THRESHOLDS; kind++) {
        if (options->given_limits & (1U << kind))
            outcomes[kind] = judge(result, kind, options->limits[kind], doubts);
        worst = MAX(worst, outcomes[kind]);
    }
    if (worst == FAILED)
        print_guilty(result, outcomes);
    mv_write_suppressed(result, stdout);
    mv_finish_output(stdout, NULL, error);
    print_doubts(doubts);
    if (doubts->len && result->processes->len > 1 && result->is_complete && !options->query.pid)
        mv_print_message(
            _("To check only some processes, name them with --only, --except or --pid"));
    if (result->is_sampled)
        mv_print_message(_("Allocations were sampled: figures are estimates."));
    if (worst == FAILED)
        mv_print_messages(mv_resolver_list_warnings(result->query.resolver));
    return worst == FAILED ? MV_EXIT_OVER_LIMIT : worst == UNKNOWN ? MV_EXIT_BAD_INPUT : 0;
}
