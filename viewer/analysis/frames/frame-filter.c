#include "viewer/analysis/frames/frame-filter.h"

#include "viewer/analysis/frames/frame-names.h"
#include "viewer/analysis/frames/wrappers.h"

/* About the whole stack that ends in a node. */
typedef struct {
    guint32 leaf : 28;
    guint32 is_known : 1;
    guint32 is_focused : 1;
    guint32 is_wrapped : 1;
} Verdict;

struct MvFrameFilter {
    MvResolver *resolver;
    const MvNodes *nodes;
    guint32 node_count;
    char *focus;
    GStrv hidden;
    GStrv wrappers;
    gboolean folds_wrappers;
    MvWrappers *found_wrappers; /* May be NULL. */

    Verdict *verdicts;  /* By node. */
    GHashTable *frames; /* The role of each that was met, and the flags below. */
};

enum { FRAME_ROLE = 3, FRAME_IS_KNOWN = 4, FRAME_IS_FOCUS = 8 };

const MvFrame mv_hidden_frame = { .name = "[hidden]", .module = "" };

MvFrameFilter *mv_frame_filter_new(const MvFrameFilterRules *rules, const MvNodes *nodes,
                                   MvResolver *resolver)
{
    MvFrameFilter *self = g_new(MvFrameFilter, 1);
    *self = (MvFrameFilter){
        .resolver = mv_resolver_ref(resolver),
        .nodes = nodes,
        .node_count = nodes->count,
        .focus = g_strdup(rules->focus),
        .hidden = g_strsplit(rules->hidden ? rules->hidden : "", "\n", -1),
        .wrappers = g_strsplit(rules->wrappers ? rules->wrappers : "", "\n", -1),
        .folds_wrappers = rules->folds_wrappers,
        .frames = g_hash_table_new(NULL, NULL),
    };
    return self;
}

void mv_frame_filter_free(MvFrameFilter *self)
{
    if (!self)
        return;
    mv_resolver_unref(self->resolver);
    g_free(self->focus);
    g_strfreev(self->hidden);
    g_strfreev(self->wrappers);
    mv_wrappers_free(self->found_wrappers);
    g_free(self->verdicts);
    g_hash_table_unref(self->frames);
    g_free(self);
}

void mv_frame_filter_find_wrappers(MvFrameFilter *self, const MvCapture *capture)
{
    self->found_wrappers = mv_wrappers_find(capture);
}

gboolean mv_frame_filter_acts_as_wrapper(const MvFrameFilter *self, guint32 node)
{
    return self->found_wrappers && mv_wrappers_contain(self->found_wrappers, node);
}

static gboolean matches_any(GStrv patterns, const MvFrame *frame)
{
    for (; *patterns; patterns++) {
        if (mv_frame_matches(*patterns, frame))
            return TRUE;
    }
    return FALSE;
}

MvFrameRole mv_frame_filter_role(const MvFrameFilter *self, const MvFrame *frame)
{
    if ((self->folds_wrappers && mv_frame_is_wrapper(frame)) || matches_any(self->wrappers, frame))
        return MV_ROLE_WRAPPER;
    return matches_any(self->hidden, frame) ? MV_ROLE_HIDDEN : MV_ROLE_SHOWN;
}

GArray *mv_frame_filter_stack(const MvFrameFilter *self, guint32 node)
{
    GArray *stack = mv_resolver_stack(self->resolver, node);
    MvStackFrame *frames = (MvStackFrame *)stack->data;
    guint kept = 0;
    for (guint i = 0; i < stack->len; i++) {
        MvFrameRole role = mv_frame_filter_role(self, frames[i].frame);
        if (role == MV_ROLE_SHOWN)
            frames[kept++] = frames[i];
        else if (role == MV_ROLE_WRAPPER)
            kept = 0;
    }
    g_array_set_size(stack, kept);
    return kept ? stack
                : g_array_append_vals(stack, &(MvStackFrame){ .frame = &mv_hidden_frame }, 1);
}

static guint judge_frame(MvFrameFilter *self, const MvFrame *frame)
{
    guint flags = GPOINTER_TO_UINT(g_hash_table_lookup(self->frames, frame));
    if (!flags) {
        flags = FRAME_IS_KNOWN | mv_frame_filter_role(self, frame) |
                (self->focus && mv_frame_matches(self->focus, frame) ? FRAME_IS_FOCUS : 0);
        g_hash_table_insert(self->frames, (gpointer)frame, GUINT_TO_POINTER(flags));
    }
    return flags;
}

static Verdict judge_stack(MvFrameFilter *self, guint32 node)
{
    if (!self->verdicts)
        self->verdicts = g_new0(Verdict, self->node_count);
    if (self->verdicts[node].is_known)
        return self->verdicts[node];
    guint32 parent = mv_nodes_get(self->nodes, node)->parent;
    Verdict verdict = parent ? judge_stack(self, parent) : (Verdict){ node, .is_known = TRUE };
    MvFrames frames = mv_resolver_frames(self->resolver, node);
    for (guint i = frames.count; i--;) {
        guint flags = judge_frame(self, &frames.frames[i]);
        verdict.is_focused |= (flags & FRAME_IS_FOCUS) != 0;
        if (verdict.is_wrapped || (flags & FRAME_ROLE) == MV_ROLE_HIDDEN)
            continue;
        verdict.is_wrapped = (flags & FRAME_ROLE) == MV_ROLE_WRAPPER;
        verdict.leaf = verdict.is_wrapped ? verdict.leaf : node;
    }
    return self->verdicts[node] = verdict;
}

gboolean mv_frame_filter_is_focused(MvFrameFilter *self, guint32 node)
{
    return !self->focus || judge_stack(self, mv_resolver_leaf(self->resolver, node)).is_focused;
}

guint32 mv_frame_filter_leaf(MvFrameFilter *self, guint32 node)
{
    node = mv_resolver_leaf(self->resolver, node);
    if (!self->folds_wrappers && !*self->hidden && !*self->wrappers)
        return node;
    guint32 leaf = judge_stack(self, node).leaf;
    return mv_resolver_leaf(self->resolver, leaf) ? leaf : node;
}
