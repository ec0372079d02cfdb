#include "viewer/analysis/query/perf-events.h"

#include "viewer/base/text.h"
#include "viewer/symbols/architectures.h"

#include <glib/gi18n.h>
#include <seccomp.h>
#include <stdlib.h>

static gboolean has_stem(const char *name, const char *stem)
{
    gsize length = strlen(stem);
    return strncmp(name, stem, length) == 0 &&
           (strchr("/(", name[length]) ||
            (name[length] == ':' && strspn(name + length + 1, "uk") == strlen(name + length + 1)));
}

/* NULL if there is none, or if several names have the stem. */
static const char *find_by_stem(const MvPerf *perf, const char *stem, gboolean takes_first)
{
    const char *found = NULL;
    guint count = 0;
    for (guint id = 0; id < perf->events->len; id++) {
        const MvPerfEvent *event = perf->events->pdata[id];
        if (!event || !mv_perf_has_samples(&event->info) || !has_stem(event->info.name, stem))
            continue;
        if (g_str_equal(event->info.name, stem))
            return event->info.name;
        count += event->info.name != found;
        found = found ? found : event->info.name;
    }
    return count == 1 || takes_first ? found : NULL;
}

const char *mv_find_event_name(const MvPerf *perf, const char *typed)
{
    static const char *const clocks[] = { "cpu", "cpu-clock", "task-clock", "cycles",
                                          "cpu-cycles" };
    if (!g_str_equal(typed, "cpu"))
        return find_by_stem(perf, typed, FALSE);
    const char *name = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(clocks) && !name; i++) {
        name = find_by_stem(perf, clocks[i], TRUE);
        /* "cpu/event=0x3c/" names the PMU. */
        if (name && g_str_has_prefix(name, "cpu/") &&
            (strstr(name, "event=") || !strchr(name, '=')))
            name = NULL;
    }
    return name;
}

double mv_history_at(const GArray *points, double tick)
{
    if (!points || !points->len)
        return 0;
    const MvPoint *all = (const MvPoint *)points->data;
    guint low = 0, high = points->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if ((double)all[middle].tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || low == points->len)
        return (double)all[low ? low - 1 : 0].value;
    const MvPoint *before = &all[low - 1], *after = &all[low];
    double share = (tick - (double)before->tick) / (double)(after->tick - before->tick);
    return (double)before->value + share * (double)(after->value - before->value);
}

static char *name_system_call(guint64 number, const char *arch)
{
    const MvArch *known = mv_arch_find(arch);
    char *name = known && number <= G_MAXINT
                     ? seccomp_syscall_resolve_num_arch(known->seccomp_arch, (int)number)
                     : NULL;
    char *text = name ? g_strdup(name) : g_strdup_printf("%" G_GINT64_FORMAT, (gint64)number);
    free(name);
    return text;
}

static char *describe_bucket(guint64 number)
{
    g_autofree char *from = mv_format_count(number);
    g_autofree char *to = mv_format_count(2 * number - 1);
    return number > 1 ? g_strdup_printf(_("%s to %s"), from, to) : g_steal_pointer(&from);
}

char *mv_describe_number(const MvCapture *capture, guint64 form, guint64 number, const char *arch)
{
    MvSentSymbol symbol;
    switch (form) {
    case MT_KEY_SIGNED:
        return g_strdup_printf("%" G_GINT64_FORMAT, (gint64)number);
    case MT_KEY_HEX:
        return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", number);
    case MT_KEY_BUCKET:
        return describe_bucket(number);
    case MT_KEY_SYSCALL:
        return name_system_call(number, arch);
    case MT_KEY_KERNEL_ADDRESS:
        if (mv_perf_find_symbol(capture->perf, capture->perf->kernel_module, number, &symbol))
            return mv_make_printable(symbol.name);
        return g_strdup_printf(MT_PERF_KERNEL_PATH "+0x%" G_GINT64_MODIFIER "x", number);
    default:
        return g_strdup_printf("%" G_GUINT64_FORMAT, number);
    }
}

char *mv_describe_key(const MvCapture *capture, const MvPerfInfo *event, guint32 id,
                      const char *arch)
{
    const MvKey *key = &g_array_index(capture->perf->keys, MvKey, id);
    if (!id)
        return g_strdup("[other]");
    return event->key_form == MT_KEY_TEXT
               ? mv_make_printable(key->text)
               : mv_describe_number(capture, event->key_form, key->number, arch);
}

char *mv_format_amount(const MvPerfInfo *event, guint64 amount)
{
    double value = (double)amount * event->scale;
    if (mv_perf_is_clock(event)) {
        return value < 1e9 ? g_strdup_printf(_("%.2f ms"), value / 1e6)
                           : g_strdup_printf(_("%.*f s"), 2, value / 1e9);
    }
    g_autofree char *unit = mv_make_printable(event->unit);
    g_autofree char *number =
        event->scale == 1 ? mv_format_count(amount) : g_strdup_printf("%.2f", value);
    return *unit ? g_strconcat(number, " ", unit, NULL) : g_steal_pointer(&number);
}
