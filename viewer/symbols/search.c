#include "viewer/symbols/search.h"

#include "viewer/symbols/cache.h"
#include "viewer/symbols/identity.h"
#include "viewer/symbols/sysroot.h"

#include <errno.h>
#include <glib/gi18n.h>

static void note_absent(MvSearch *self, const char *path, const char *outcome)
{
    const GPtrArray *attempts = self->found->attempts;
    for (guint i = 0; i < attempts->len; i++) {
        if (g_str_equal(((const MvAttempt *)attempts->pdata[i])->path, path))
            return;
    }
    mv_attempts_add(self->found->attempts, path, MV_VERDICT_ABSENT, outcome);
}

static void reject(MvSearch *self, const char *path, const char *reason, gboolean is_unrelated)
{
    mv_attempts_add(self->found->attempts, path, MV_VERDICT_REFUSED, reason)->is_unrelated =
        is_unrelated;
}

static gboolean seeks_supplement(const MvSearch *self)
{
    return self->goal == &self->found->supplement;
}

static const char *check_identity(const MvSearch *self, const MvElfFile *file)
{
    if (seeks_supplement(self))
        return mv_identity_check_build_id(self->build_id, file);
    if (!self->crc)
        return mv_identity_check_module(self->module, file);
    if (self->build_id && !mv_identity_check_module(self->module, file))
        return NULL;
    return mv_identity_check_debuglink(*self->crc, file);
}

static void accept(MvSearch *self, MvElfFile *file)
{
    MvModuleFiles *found = self->found;
    const char *outcome = _("matches, and has no debug information");
    if (seeks_supplement(self)) {
        found->supplement = file;
        outcome = _("matches, and has the debug information that dwz moved");
    } else if (mv_elf_file_has_dwarf(file)) {
        found->debug = file;
        outcome = _("matches, and has debug information");
    }
    if (!found->code && mv_elf_file_has_code(file) && !seeks_supplement(self))
        found->code = file;
    mv_attempts_add(found->attempts, file->path, MV_VERDICT_USED, outcome);
    g_ptr_array_add(found->files, file);
}

void mv_search_offer(MvSearch *self, const char *path, gboolean is_desktops)
{
    if (*self->goal || !g_hash_table_add(self->tried, g_strdup(path)))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(MvElfFile) file = mv_elf_file_open(path, &error);
    if (!file) {
        if (error->code == G_FILE_ERROR_NOENT)
            note_absent(self, path, _("does not exist"));
        else
            reject(self, path, error->message, is_desktops);
        return;
    }
    /* A 64-bit kernel may run a 32-bit collector. */
    gboolean is_kernel = g_str_equal(self->module->path, MV_KERNEL_MODULE);
    const char *wrong_arch = is_kernel ? NULL : mv_identity_check_arch(self->module->arch, file);
    const char *mismatch = wrong_arch ? wrong_arch : check_identity(self, file);
    if (mv_elf_file_is_cut_short(file))
        reject(self, path, _("is damaged: it is cut short"), mismatch && is_desktops);
    else if (mismatch)
        reject(self, path, mismatch, is_desktops || wrong_arch);
    if (!mismatch)
        accept(self, g_steal_pointer(&file));
}

void mv_search_offer_in_roots(MvSearch *self, const char *prefix, const char *path)
{
    const GPtrArray *roots = self->locator->roots;
    g_autofree char *whole = g_build_filename(prefix, path, NULL);
    for (guint i = 0; i < roots->len && !*self->goal; i++) {
        g_autofree char *resolved = mv_sysroot_resolve(roots->pdata[i], whole);
        g_autofree char *missing = g_build_filename(roots->pdata[i], whole, NULL);
        if (resolved)
            mv_search_offer(self, resolved, i == roots->len - 1);
        else
            note_absent(self, missing, _("does not exist"));
    }
}

void mv_search_offer_indexed(MvSearch *self, MvIndexKind kind, const char *key)
{
    const GPtrArray *indexes = self->locator->indexes;
    for (guint i = 0; i < indexes->len && !*self->goal; i++) {
        g_autoptr(GPtrArray) paths = mv_dir_index_find(indexes->pdata[i], kind, key);
        for (guint j = 0; j < paths->len; j++)
            mv_search_offer(self, paths->pdata[j], FALSE);
    }
}

void mv_search_note_indexes(MvSearch *self)
{
    const GPtrArray *indexes = self->locator->indexes;
    for (guint i = 0; i < indexes->len && !*self->goal; i++) {
        mv_dir_index_add_problems(indexes->pdata[i], self->found->attempts);
        note_absent(self, mv_dir_index_path(indexes->pdata[i]),
                    _("has no other file with this name or content"));
    }
}

void mv_search_offer_fetched(MvSearch *self)
{
    g_autofree char *path = mv_cache_module_path(self->module);
    if (!path || *self->goal || self->found->code)
        return;
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        mv_cache_mark_used(path);
        mv_search_offer(self, path, FALSE);
        return;
    }
    g_autofree char *note = mv_cache_dup_note(path);
    g_autofree char *outcome =
        note ? g_strdup_printf(_("could not be fetched from the device: %s"), note) : NULL;
    if (outcome)
        reject(self, self->module->path, outcome, self->found->files->len > 0);
    else
        note_absent(self, path, _("does not exist: it has not been fetched from a device"));
}

static gboolean is_unreachable(int code)
{
    return code == ETIME || code == ETIMEDOUT || code == EHOSTUNREACH || code == ENETUNREACH;
}

void mv_search_offer_served(MvSearch *self, MvServedKind kind)
{
    const char *urls = mv_servers_get_urls();
    if (!urls || !self->build_id || *self->goal)
        return;
    g_autofree char *name = g_path_get_basename(self->module->path);
    MvServedFile file = { kind, self->build_id, name };
    int code = g_atomic_int_get(&self->locator->server_error);
    g_autofree char *path = code ? NULL : mv_servers_fetch(&file, self->locator->activity, &code);
    if (path) {
        mv_search_offer(self, path, FALSE);
    } else if (code == ENOENT) {
        note_absent(self, urls, _("has no file with this build id"));
    } else {
        g_autofree char *outcome = g_strdup_printf(_("gave no file: %s"), g_strerror(code));
        reject(self, urls, outcome, FALSE);
        if (is_unreachable(code))
            g_atomic_int_set(&self->locator->server_error, code);
    }
}
