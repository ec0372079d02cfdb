#include "viewer/ui/model/process-tree.h"

#include "viewer/base/order.h"

/* Indices into the capture's processes, plus one; 0 is none, and stands for the root. */
typedef struct {
    guint parent;
    guint first_child;
    guint next_sibling;
} Kin;

GArray *mv_list_process_tree(const MvCapture *capture)
{
    const GPtrArray *processes = capture->processes;
    g_autofree Kin *kin = g_new0(Kin, processes->len + 1);
    for (guint i = processes->len; i; i--) {
        const MvProcess *process = processes->pdata[i - 1];
        const MvProcess *parent = mv_capture_get_process(capture, process->info.parent);
        if (!process->info.name)
            continue;
        kin[i].parent = parent && parent->info.name && parent->info.serial < process->info.serial
                            ? parent->index + 1
                            : 0;
        kin[i].next_sibling = kin[kin[i].parent].first_child;
        kin[kin[i].parent].first_child = i;
    }
    GArray *process_tree = g_array_new(FALSE, FALSE, sizeof(MvProcessRow));
    for (guint i = kin[0].first_child, depth = 0; i;) {
        const MvProcess *process = processes->pdata[i - 1];
        MvProcessRow process_row = { process->info, depth, process->ledger.peak_bytes };
        g_array_append_val(process_tree, process_row);
        if (kin[i].first_child) {
            i = kin[i].first_child;
            depth++;
            continue;
        }
        for (; i && !kin[i].next_sibling; depth--)
            i = kin[i].parent;
        i = kin[i].next_sibling;
    }
    return process_tree;
}

static int compare_threads(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvThreadResult *)a)->allocations,
                         ((const MvThreadResult *)b)->allocations);
}

GArray *mv_list_threads(const MvResult *result)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(MvThreadResult));
    for (guint i = 0; i < result->processes->len; i++) {
        const GArray *own = g_array_index(result->processes, MvProcessResult, i).threads;
        g_array_append_vals(threads, own->data, own->len);
    }
    g_array_sort(threads, compare_threads);
    return threads;
}

const char *mv_thread_pattern(const GArray *threads, guint index)
{
    const MvThread *thread = &g_array_index(threads, MvThreadResult, index).thread;
    gboolean is_unique = thread->name && *thread->name && !g_ascii_isdigit(*thread->name) &&
                         !strchr(thread->name, '*');
    for (guint i = 0; is_unique && i < threads->len; i++)
        is_unique = i == index || g_strcmp0(g_array_index(threads, MvThreadResult, i).thread.name,
                                            thread->name) != 0;
    g_autofree char *tid = g_strdup_printf("%" G_GUINT64_FORMAT, thread->tid);
    return g_intern_string(is_unique || (!thread->tid && thread->name) ? thread->name : tid);
}
