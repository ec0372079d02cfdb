/* Sums up in one line what is wrong with a module's symbols. */
#include "viewer/symbols/module-symbols.h"

#include <glib/gi18n.h>

#define MAX_REJECTIONS_SHOWN 3

static void add_problem(GString *problems, const char *path, const char *predicate)
{
    /* Translators: a path, and what is wrong with it, such as "is not an ELF file". */
    g_autofree char *problem = g_strdup_printf(_("“%s” %s"), path, predicate);
    if (!strstr(problems->str, problem))
        g_string_append_printf(problems, "%s%s", problems->len ? "; " : "", problem);
}

/* A file that was turned down matters only if it might have given more than we have. */
static void add_rejections(const MvModuleFiles *found, GString *problems)
{
    guint shown = 0;
    for (int unrelated = FALSE; unrelated <= (found->files->len == 0); unrelated++) {
        for (guint i = 0; i < found->attempts->len && shown < MAX_REJECTIONS_SHOWN; i++) {
            const MvAttempt *attempt = found->attempts->pdata[i];
            if (attempt->verdict == MV_VERDICT_REFUSED && attempt->is_unrelated == unrelated) {
                add_problem(problems, attempt->path, attempt->outcome);
                shown++;
            }
        }
    }
}

static char *word(const MvModuleSymbols *self, GString *problems)
{
    const MvModuleInfo *module = self->module;
    const char *path = module->path;
    const GPtrArray *files = self->found->files;
    gboolean is_kernel = g_str_equal(path, MV_KERNEL_MODULE);
    if (!self->debug_info)
        add_rejections(self->found, problems);
    if (*path == '[' && !(is_kernel && (files->len || problems->len)))
        return NULL;
    if (is_kernel && files->len == 0)
        return g_strdup_printf(_("No lines for the kernel: %s"), problems->str);
    if (files->len == 0 && problems->len == 0)
        return g_strdup_printf(_("No symbols for “%s”: no such file was found; "
                                 "give --sysroot or --debug-dir"),
                               path);
    if (files->len == 0)
        return g_strdup_printf(_("No symbols for “%s”: %s"), path, problems->str);
    if (module->build_id_bytes == 0 && !module->has_fingerprint) {
        add_problem(
            problems, ((const MvElfFile *)files->pdata[0])->path,
            is_kernel
                ? _("cannot be checked: the kernel has no build id")
                : _("has the same segments, but there is no build id or fingerprint to check"));
        return g_strdup_printf(_("Symbols for “%s” may be wrong: %s"), path, problems->str);
    }
    if (problems->len > 0)
        return g_strdup_printf(_("Symbols for “%s” are incomplete: %s"), path, problems->str);
    return NULL;
}

char *mv_module_symbols_compose_warning(const MvModuleSymbols *self, const GPtrArray *problems)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < problems->len; i++) {
        const MvAttempt *problem = problems->pdata[i];
        add_problem(text, problem->path, problem->outcome);
    }
    g_autofree char *warning = word(self, text);
    return warning ? g_utf8_make_valid(warning, -1) : NULL;
}
