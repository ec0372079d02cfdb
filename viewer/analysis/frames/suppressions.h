/* A set of rules that hide known leaks, in LeakSanitizer's syntax. Once all rules are added, any
 * thread may read the set. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

enum { MV_MAX_PATTERN_BYTES = 4096 };

typedef struct {
    char *pattern;
    char *file; /* Printable; NULL for a built-in rule. */
    guint line;
    /* A built-in rule looks only at the innermost frames, as far as they are in such modules. */
    const char *const *modules;
} MvSuppression;

typedef struct MvSuppressions MvSuppressions;

MvSuppressions *mv_suppressions_new(void);
MvSuppressions *mv_suppressions_ref(MvSuppressions *self);
void mv_suppressions_unref(MvSuppressions *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSuppressions, mv_suppressions_unref)

void mv_suppressions_add_built_in(MvSuppressions *self);

/* `text` is valid UTF-8. An error names `file` and the line. */
gboolean mv_suppressions_add_text(MvSuppressions *self, const char *text, const char *file,
                                  GError **error);
gboolean mv_suppressions_add_file(MvSuppressions *self, const char *path, GError **error);

guint mv_suppressions_count(const MvSuppressions *self);
const MvSuppression *mv_suppressions_get(const MvSuppressions *self, guint index);

/* The index of the first rule that matches a stack of MvStackFrame, or -1. */
int mv_suppressions_match(const MvSuppressions *self, const GArray *stack);

/* Looks for `pattern` anywhere in `text`. `*` stands for any characters, a leading `^` for the
 * start and `$` for the end. Nothing matches NULL or an empty text. */
gboolean mv_pattern_matches(const char *pattern, const char *text);
