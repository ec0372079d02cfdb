/* What was found for a module, and where it was looked for. */
#pragma once

#include <glib.h>

/* From worst to best. Packed captures hold these numbers. */
typedef enum {
    MV_SYMBOLS_NONE,
    MV_SYMBOLS_EXPORTED,
    MV_SYMBOLS_FUNCTIONS,
    MV_SYMBOLS_LINES,
} MvSymbolLevel;

/* For people, translated; and for scripts. */
const char *mv_symbol_level_describe(MvSymbolLevel level);
const char *mv_symbol_level_name(MvSymbolLevel level);

typedef enum { MV_VERDICT_ABSENT, MV_VERDICT_REFUSED, MV_VERDICT_USED } MvVerdict;

typedef struct {
    char *path;
    char *outcome; /* Translated words that follow the path in a sentence. */
    MvVerdict verdict;
    gboolean is_unrelated; /* The desktop's own file, or one for another architecture. */
} MvAttempt;

/* An array of MvAttempt. */
GPtrArray *mv_attempts_new(void);
MvAttempt *mv_attempts_add(GPtrArray *attempts, const char *path, MvVerdict verdict,
                           const char *outcome);

/* Its strings are printable. */
typedef struct {
    guint32 id;
    char *path;
    char *arch;
    char *build_id; /* May be NULL, like `file` and `warning`. */
    gboolean is_in_stacks;
    MvSymbolLevel level;
    char *file; /* The best of those used. */
    char *warning;
    GPtrArray *attempts;
} MvModuleStatus;

void mv_module_status_free(MvModuleStatus *self);
