#include "viewer/analysis/frames/suppressions.h"

gboolean mv_pattern_matches(const char *pattern, const char *text)
{
    if (!text || !*text || *pattern == '$')
        return FALSE;
    const char *end = text + strlen(text);
    gboolean is_anchored = *pattern == '^';
    for (pattern += is_anchored;; pattern++, is_anchored = FALSE) {
        gsize length = strcspn(pattern, "*$"), left = end - text;
        if (length > left)
            return FALSE;
        if (pattern[length] == '$')
            return (!is_anchored || length == left) && memcmp(end - length, pattern, length) == 0;
        text = memmem(text, is_anchored ? length : left, pattern, length);
        if (!text || !pattern[length])
            return text != NULL;
        text += length;
        pattern += length;
    }
}

static gboolean is_in_modules(const char *const *modules, const MvFrame *frame)
{
    for (; *modules; modules++) {
        if (mv_pattern_matches(*modules, frame->module))
            return TRUE;
    }
    return FALSE;
}

static gboolean matches_frame(const MvSuppression *rule, const MvFrame *frame)
{
    if (mv_pattern_matches(rule->pattern, frame->has_symbol ? frame->name : NULL))
        return TRUE;
    return !rule->modules && (mv_pattern_matches(rule->pattern, frame->file) ||
                              mv_pattern_matches(rule->pattern, frame->module_path));
}

static gboolean matches_stack(const MvSuppression *rule, const GArray *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        const MvFrame *frame = g_array_index(stack, MvStackFrame, i).frame;
        if (rule->modules && !is_in_modules(rule->modules, frame))
            return FALSE;
        if (matches_frame(rule, frame))
            return TRUE;
    }
    return FALSE;
}

static gboolean matches_leak(const MvSuppression *rule, MtLeakClass class, MtAllocator allocator,
                             const GArray *stack)
{
    if (rule->entry)
        return mv_valgrind_entry_matches(rule->entry, class, allocator, stack);
    /* LeakSanitizer has its own operator new, which calls no malloc. */
    return (!mv_count_operators_new(stack) &&
            mv_pattern_matches(rule->pattern, mt_allocator_name(allocator))) ||
           matches_stack(rule, stack);
}

int mv_suppressions_match_leak(const MvSuppressions *self, MtLeakClass class, MtAllocator allocator,
                               const GArray *stack)
{
    for (guint i = 0; i < mv_suppressions_count(self); i++) {
        if (matches_leak(mv_suppressions_get(self, i), class, allocator, stack))
            return (int)i;
    }
    return -1;
}

int mv_suppressions_match_growth(const MvSuppressions *self, const GArray *stack)
{
    for (guint i = 0; i < mv_suppressions_count(self); i++) {
        const MvSuppression *rule = mv_suppressions_get(self, i);
        if (rule->file && !rule->entry && matches_stack(rule, stack))
            return (int)i;
    }
    return -1;
}
