#include "viewer/analysis/frames/suppressor.h"

enum { GROWTH = MT_LEAK_INTERIOR + 1 };

void mv_suppressor_init(MvSuppressor *self, MvSuppressions *rules, MvResolver *resolver)
{
    *self = (MvSuppressor){
        .rules = rules ? mv_suppressions_ref(rules) : NULL,
        .resolver = resolver ? mv_resolver_ref(resolver) : NULL,
        .hidden = g_array_new(FALSE, FALSE, sizeof(MvSuppressedCounts)),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(self->verdicts); i++)
        self->verdicts[i] = g_hash_table_new(NULL, NULL);
    for (guint i = 0; rules && i < mv_suppressions_count(rules); i++)
        g_array_append_vals(self->hidden,
                            &(MvSuppressedCounts){ .rule = mv_suppressions_get(rules, i) }, 1);
}

void mv_suppressor_clear(MvSuppressor *self)
{
    g_clear_pointer(&self->rules, mv_suppressions_unref);
    g_clear_pointer(&self->resolver, mv_resolver_unref);
    g_array_unref(self->hidden);
    for (gsize i = 0; i < G_N_ELEMENTS(self->verdicts); i++)
        g_hash_table_unref(self->verdicts[i]);
}

static MvSuppressedCounts *find(MvSuppressor *self, guint32 node, guint subject)
{
    gpointer hidden = NULL, key = GUINT_TO_POINTER(node);
    if (self->rules && !g_hash_table_lookup_extended(self->verdicts[subject], key, NULL, &hidden)) {
        g_autoptr(GArray) stack = mv_resolver_stack(self->resolver, node);
        int index =
            subject == GROWTH
                ? mv_suppressions_match_growth(self->rules, stack)
                : mv_suppressions_match_leak(self->rules, subject,
                                             mv_resolver_allocator(self->resolver, node), stack);
        hidden = index < 0 ? NULL : &g_array_index(self->hidden, MvSuppressedCounts, index);
        g_hash_table_insert(self->verdicts[subject], key, hidden);
    }
    return hidden;
}

MvSuppressedCounts *mv_suppressor_find_leak(MvSuppressor *self, guint32 node, MtLeakClass class)
{
    return find(self, node, MIN(class, MT_LEAK_INTERIOR));
}

MvSuppressedCounts *mv_suppressor_find_growth(MvSuppressor *self, guint32 node)
{
    return find(self, node, GROWTH);
}
