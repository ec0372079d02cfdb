#include "viewer/symbols/status.h"

#include <glib/gi18n.h>

static const struct {
    const char *name;
    const char *description;
} levels[] = {
    [MV_SYMBOLS_NONE] = { "none", N_("no names") },
    [MV_SYMBOLS_EXPORTED] = { "exported", N_("exported functions") },
    [MV_SYMBOLS_FUNCTIONS] = { "functions", N_("functions") },
    [MV_SYMBOLS_LINES] = { "lines", N_("functions and lines") },
};

const char *mv_symbol_level_describe(MvSymbolLevel level)
{
    return _(levels[level].description);
}

const char *mv_symbol_level_name(MvSymbolLevel level)
{
    return levels[level].name;
}

static void attempt_free(gpointer data)
{
    MvAttempt *self = data;
    g_free(self->path);
    g_free(self->outcome);
    g_free(self);
}

GPtrArray *mv_attempts_new(void)
{
    return g_ptr_array_new_with_free_func(attempt_free);
}

MvAttempt *mv_attempts_add(GPtrArray *attempts, const char *path, MvVerdict verdict,
                           const char *outcome)
{
    MvAttempt *attempt = g_new(MvAttempt, 1);
    *attempt = (MvAttempt){ g_strdup(path), g_strdup(outcome), verdict, FALSE };
    g_ptr_array_add(attempts, attempt);
    return attempt;
}

void mv_module_status_free(MvModuleStatus *self)
{
    g_free(self->path);
    g_free(self->arch);
    g_free(self->build_id);
    g_free(self->file);
    g_free(self->warning);
    g_ptr_array_unref(self->attempts);
    g_free(self);
}
