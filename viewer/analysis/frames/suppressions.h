/* A set of rules that hide known leaks, in LeakSanitizer's syntax or Valgrind's. Once all rules are
 * added, any thread may read the set. */
#pragma once

#include "viewer/analysis/frames/valgrind-entry.h"

enum { MV_MAX_PATTERN_BYTES = 4096 };

typedef struct {
    char *pattern;          /* Or the name of `entry`. */
    MvValgrindEntry *entry; /* NULL unless it is in Valgrind's syntax. */
    char *file;             /* Printable; NULL for a built-in rule. */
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

/* Copies a rule that came from a file. */
void mv_suppressions_add_copy(MvSuppressions *self, const MvSuppression *rule);

guint mv_suppressions_count(const MvSuppressions *self);
const MvSuppression *mv_suppressions_get(const MvSuppressions *self, guint index);

/* The index of the first rule that hides a leak with this stack of MvStackFrame, or -1. */
int mv_suppressions_match_leak(const MvSuppressions *self, MtLeakClass class, MtAllocator allocator,
                               const GArray *stack);

/* The same for growth. Built-in rules and Valgrind's entries are about what is allocated once, or
 * once for each thread, so they never hide that it keeps growing. */
int mv_suppressions_match_growth(const MvSuppressions *self, const GArray *stack);

/* Looks for `pattern` anywhere in `text`. `*` stands for any characters, a leading `^` for the
 * start and `$` for the end. Nothing matches NULL or an empty text. */
gboolean mv_pattern_matches(const char *pattern, const char *text);
