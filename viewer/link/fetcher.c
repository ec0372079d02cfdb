#include "viewer/link/fetcher.h"

#include "viewer/base/files.h"
#include "viewer/base/text.h"
#include "viewer/symbols/cache.h"
#include "viewer/symbols/identity.h"
#include "viewer/symbols/locator.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum { MAX_TOTAL_BYTES = 1 << 30 };

struct MvFetcher {
    MvLocator *locator;
    MvTransfers *transfers;
    GCancellable *wakeup;
    MvActivity activity;
    GThreadPool *pool;
    int job_count;
    guint64 total_bytes;
};

typedef struct {
    MvModuleInfo *module;
    guint64 id;
    guint64 pid;
} Job;

static gboolean is_wanted(MvFetcher *self, const MvModuleInfo *module, const char *cached)
{
    if (!cached || *module->path == '[' || g_cancellable_is_cancelled(self->activity.cancellable))
        return FALSE;
    MvModuleFiles *found = mv_locator_find(self->locator, module, MV_SEARCH_CODE);
    gboolean lacks_code = !found->code;
    mv_module_files_free(found);
    return lacks_code;
}

/* Returns NULL if the file is the module, and otherwise why not. */
static char *verify(const MvModuleInfo *module, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MvElfFile) file = mv_elf_file_open(path, &error);
    const char *mismatch = file ? mv_identity_check_arch(module->arch, file) : error->message;
    if (!mismatch)
        mismatch = mv_identity_check_module(module, file);
    /* Translators: what is wrong with a file, such as "is not an ELF file". */
    return mismatch ? g_strdup_printf(_("its file %s"), mismatch) : NULL;
}

/* Returns NULL, or why it failed. */
static char *fetch(MvFetcher *self, const Job *job, const char *cached)
{
    if (self->total_bytes >= MAX_TOTAL_BYTES)
        return g_strdup(_("1 GiB has been fetched from it already"));
    if (!job->id && strlen(job->module->path) > MV_MAX_REMOTE_PATH_BYTES)
        return g_strdup(_("its path is too long"));
    g_autofree char *name = g_path_get_basename(job->module->path);
    g_autofree char *label = mv_make_printable(name);
    MvRemoteFile remote = { .module = job->id,
                            .path = job->id ? NULL : job->module->path,
                            .pid = job->pid,
                            .label = label };
    g_autoptr(GError) error = NULL;
    g_auto(MvAtomicFile) atomic_file = { 0 };
    if (!mv_cache_make_room(MV_CACHE_MODULES, &error) ||
        !mv_atomic_file_open(&atomic_file, cached, &error))
        return g_strdup(error->message);
    mv_transfers_fetch(self->transfers, &remote, atomic_file.fd, self->activity.cancellable,
                       &error);
    self->total_bytes += lseek(atomic_file.fd, 0, SEEK_CUR);
    char *mismatch = error ? NULL : verify(job->module, atomic_file.temporary);
    if (!error && !mismatch)
        mv_atomic_file_commit(&atomic_file, &error);
    return error ? g_strdup(error->message) : mismatch;
}

static void run_job(gpointer data, gpointer fetcher)
{
    MvFetcher *self = fetcher;
    Job *job = data;
    g_autofree char *cached = mv_cache_module_path(job->module);
    if (is_wanted(self, job->module, cached)) {
        g_autofree char *failure = fetch(self, job, cached);
        mv_cache_set_note(cached, failure);
    }
    mv_module_info_free(job->module);
    g_free(job);
    g_atomic_int_add(&self->job_count, -1);
    g_cancellable_cancel(self->wakeup);
}

MvFetcher *mv_fetcher_new(const MvSymbolPaths *paths, MvTransfers *transfers, GCancellable *wakeup)
{
    MvFetcher *self = g_new0(MvFetcher, 1);
    mv_activity_init(&self->activity);
    self->locator = mv_locator_new(paths, &self->activity);
    self->transfers = transfers;
    self->wakeup = wakeup;
    self->pool = g_thread_pool_new(run_job, self, 1, FALSE, NULL);
    return self;
}

void mv_fetcher_cancel(MvFetcher *self)
{
    g_cancellable_cancel(self->activity.cancellable);
}

void mv_fetcher_free(MvFetcher *self)
{
    mv_fetcher_cancel(self);
    g_thread_pool_free(self->pool, FALSE, TRUE);
    mv_locator_free(self->locator);
    mv_activity_clear(&self->activity);
    g_free(self);
}

void mv_fetcher_add(MvFetcher *self, MvModuleInfo *module, guint64 id, guint64 pid)
{
    Job *job = g_new(Job, 1);
    *job = (Job){ module, id, pid };
    g_atomic_int_inc(&self->job_count);
    g_thread_pool_push(self->pool, job, NULL);
}

gboolean mv_fetcher_is_busy(MvFetcher *self)
{
    return g_atomic_int_get(&self->job_count) > 0;
}
