/* The split of blocks by what points to them, whether or not that is on their path. */
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/analysis/holders/holder-names.h"
#include "viewer/analysis/holders/paths.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { MAX_ROWS = 64, LEAST_PERCENT = 2, SHARED_PERCENT = 110 };

typedef struct {
    const MvSumRow *row;
    guint64 site_bytes;
    const char *function; /* The holder's, or NULL for a root. */
} Pointer;

static int compare_pointers(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const Pointer *)a)->row->bytes, ((const Pointer *)b)->row->bytes);
}

static guint64 sum_site(const MvScan *scan, guint32 site)
{
    guint64 bytes = 0;
    for (guint i = 0; i < scan->holders.steps->len; i++) {
        const MvStepRow *step = &g_array_index(scan->holders.steps, MvStepRow, i);
        bytes += step->node && step->site == site ? step->bytes : 0;
    }
    return bytes;
}

/* The heaviest rows. A child that points back to its parent does not hold it. */
static GArray *list_pointers(const MvSubject *subject)
{
    const GArray *sums = subject->scan->holders.sums;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Pointer));
    for (guint i = 0; i < sums->len; i++) {
        const MvSumRow *row = &g_array_index(sums, MvSumRow, i);
        if ((row->type == MT_ROW_REFERRER || row->type == MT_ROW_ROOT_REFERRER) &&
            mv_subject_has(subject, row->node))
            g_array_append_val(all, ((Pointer){ .row = row }));
    }
    g_array_sort(all, compare_pointers);
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(Pointer));
    for (guint i = 0; i < MIN(all->len, MAX_ROWS); i++) {
        Pointer pointer = g_array_index(all, Pointer, i);
        const MvSumRow *row = pointer.row;
        pointer.site_bytes = sum_site(subject->scan, row->site);
        if (!pointer.site_bytes || row->bytes * 100 < pointer.site_bytes * LEAST_PERCENT ||
            (row->other_node && mv_is_mostly_below(subject->scan, row->other_node, row->node)))
            continue;
        if (row->type == MT_ROW_REFERRER)
            pointer.function =
                mv_find_own_frame(subject->holders->frame_filter, row->other_node)->name;
        g_array_append_val(kept, pointer);
    }
    return kept;
}

static gboolean have_one_holder(const Pointer *left, const Pointer *right)
{
    return left->function == right->function &&
           (left->function || left->row->other == right->row->other);
}

/* The bytes of that one's site that all pointers, or those with its holder, lead to. */
static guint64 sum_pointed(const GArray *pointers, const Pointer *one, gboolean needs_its_holder)
{
    guint64 bytes = 0;
    for (guint i = 0; i < pointers->len; i++) {
        const Pointer *other = &g_array_index(pointers, Pointer, i);
        if (other->row->site == one->row->site &&
            (!needs_its_holder || have_one_holder(one, other)))
            bytes += MIN(other->row->bytes, other->site_bytes);
    }
    return bytes;
}

static gboolean has_earlier(const GArray *pointers, guint index, gboolean needs_its_site)
{
    const Pointer *all = (const Pointer *)pointers->data;
    for (guint i = 0; i < index; i++) {
        if (have_one_holder(&all[i], &all[index]) &&
            (!needs_its_site || all[i].row->site == all[index].row->site))
            return TRUE;
    }
    return FALSE;
}

static MvReferrer make_referrer(const MvSubject *subject, const GArray *pointers, guint first)
{
    const Pointer *all = (const Pointer *)pointers->data;
    const MvSumRow *row = all[first].row;
    MvReferrer self = { .holder = all[first].function
                                      ? mv_holder_for_blocks(subject->holders, subject->scan,
                                                             row->other_node, FALSE)
                                      : mv_holder_for_kind(row->other) };
    guint64 site_bytes = 0;
    for (guint i = first; i < pointers->len; i++) {
        if (!have_one_holder(&all[first], &all[i]) || has_earlier(pointers, i, TRUE))
            continue;
        self.bytes += MIN(sum_pointed(pointers, &all[i], TRUE), all[i].site_bytes);
        site_bytes += all[i].site_bytes;
    }
    self.share = (double)self.bytes / (double)MAX(site_bytes, 1);
    g_autofree char *share = g_strdup_printf("%.0f%%", self.share * 100);
    self.text = g_strdup_printf(_("about %s are held by %s"), share, self.holder.text);
    return self;
}

static void clear_referrer(gpointer data)
{
    MvReferrer *self = data;
    mv_holder_clear(&self->holder);
    g_free(self->text);
}

static int compare_referrers(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvReferrer *)a)->bytes, ((const MvReferrer *)b)->bytes);
}

void mv_list_referrers(const MvSubject *subject, MvWhy *out)
{
    g_autoptr(GArray) pointers = list_pointers(subject);
    g_autoptr(GArray) telling = g_array_new(FALSE, FALSE, sizeof(Pointer));
    for (guint i = 0; i < pointers->len; i++) {
        const Pointer *pointer = &g_array_index(pointers, Pointer, i);
        guint64 bytes = sum_pointed(pointers, pointer, FALSE);
        gboolean has_rival = bytes > sum_pointed(pointers, pointer, TRUE);
        /* That the chosen blocks hold each other tells nothing, unless others hold them too. */
        if (has_rival || !mv_subject_has(subject, pointer->row->other_node))
            g_array_append_vals(telling, pointer, 1);
        out->is_shared |= has_rival && bytes * 100 > pointer->site_bytes * SHARED_PERCENT;
    }
    out->referrers = g_array_new(FALSE, FALSE, sizeof(MvReferrer));
    g_array_set_clear_func(out->referrers, clear_referrer);
    for (guint i = 0; i < telling->len; i++) {
        if (has_earlier(telling, i, FALSE))
            continue;
        MvReferrer referrer = make_referrer(subject, telling, i);
        g_array_append_val(out->referrers, referrer);
    }
    g_array_sort(out->referrers, compare_referrers);
}
