#include "viewer/symbols/cache.h"
#include "viewer/symbols/module-symbols.h"
#include "viewer/symbols/sources.h"

#include <glib/gi18n.h>

struct MvSymbolizer {
    MvActivity activity;
    GMutex lock;         /* For the arrays. */
    GPtrArray *locators; /* The last is current. Modules may still use the others. */
    GPtrArray *modules;
};

static void module_free(gpointer data)
{
    MvModuleSymbols *self = data;
    mv_code_file_free(self->code);
    mv_debug_info_free(self->debug_info);
    mv_symbol_table_free(self->symbols);
    mv_names_free(self->names);
    mv_module_files_free(self->found);
    mv_module_info_free(self->module);
    g_mutex_clear(&self->lock);
    g_free(self->warning);
    g_free(self);
}

MvSymbolizer *mv_symbolizer_new(const MvSymbolPaths *paths)
{
    MvSymbolizer *self = g_new0(MvSymbolizer, 1);
    mv_activity_init(&self->activity);
    g_mutex_init(&self->lock);
    self->locators = g_ptr_array_new_with_free_func((GDestroyNotify)mv_locator_free);
    self->modules = g_ptr_array_new_with_free_func(module_free);
    mv_symbolizer_set_paths(self, paths);
    return self;
}

void mv_symbolizer_free(MvSymbolizer *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->modules);
    g_ptr_array_unref(self->locators);
    g_mutex_clear(&self->lock);
    mv_activity_clear(&self->activity);
    g_free(self);
}

void mv_symbolizer_set_paths(MvSymbolizer *self, const MvSymbolPaths *paths)
{
    MvLocator *locator = mv_locator_new(paths, &self->activity);
    g_mutex_lock(&self->lock);
    g_ptr_array_add(self->locators, locator);
    g_mutex_unlock(&self->lock);
}

static MvLocator *get_locator(MvSymbolizer *self)
{
    g_mutex_lock(&self->lock);
    MvLocator *locator = self->locators->pdata[self->locators->len - 1];
    g_mutex_unlock(&self->lock);
    return locator;
}

MvActivity *mv_symbolizer_activity(MvSymbolizer *self)
{
    return &self->activity;
}

char *mv_symbolizer_find_source(MvSymbolizer *self, const MvModuleInfo *module, const char *file)
{
    char *path = mv_source_find(mv_locator_paths(get_locator(self)), module, file, &self->activity);
    mv_activity_set(&self->activity, NULL, NULL, 0);
    return path;
}

static guint get_cache_state(const MvModuleInfo *module)
{
    g_autofree char *path = mv_cache_module_path(module);
    if (!path || g_file_test(path, G_FILE_TEST_EXISTS))
        return 0;
    g_autofree char *note = mv_cache_dup_note(path);
    return g_str_hash(note ? note : "") | 1;
}

static void read_files(MvModuleSymbols *self, GPtrArray *problems)
{
    MvModuleFiles *found = self->found;
    if (found->debug) {
        g_autofree char *problem = NULL;
        self->debug_info =
            mv_debug_info_new(found->debug, found->supplement, self->names, &problem);
        if (problem)
            mv_attempts_add(problems, found->debug->path, MV_VERDICT_USED, problem);
    }
    for (guint i = 0; i < found->files->len; i++) {
        MvElfFile *file = found->files->pdata[i];
        if (!mv_symbol_table_add(self->symbols, file) && !mv_elf_file_is_cut_short(file))
            mv_attempts_add(problems, file->path, MV_VERDICT_USED,
                            _("is damaged: its symbols cannot be read"));
        if (g_str_equal(self->module->path, MV_KERNEL_MODULE) && !self->kernel_start)
            self->kernel_start = mv_symbol_find_address(file, "_stext");
        mv_elf_file_finish_reading(file);
    }
}

MvModuleSymbols *mv_symbolizer_load(MvSymbolizer *self, const MvModuleInfo *module)
{
    MvModuleSymbols *symbols = g_new0(MvModuleSymbols, 1);
    g_mutex_init(&symbols->lock);
    symbols->symbolizer = self;
    symbols->locator = get_locator(self);
    symbols->module = mv_module_info_copy(module);
    symbols->cache_state = get_cache_state(symbols->module);
    symbols->found = mv_locator_find(symbols->locator, symbols->module, MV_SEARCH_DWARF);
    symbols->names = mv_names_new();
    symbols->symbols = mv_symbol_table_new();

    g_autofree char *name = g_path_get_basename(symbols->module->path);
    g_autoptr(GPtrArray) problems = mv_attempts_new();
    mv_activity_set(&self->activity, _("Reading the symbols of %s"), name, -1);
    read_files(symbols, problems);
    mv_activity_set(&self->activity, NULL, NULL, 0);
    symbols->warning = mv_module_symbols_compose_warning(symbols, problems);

    g_mutex_lock(&self->lock);
    g_ptr_array_add(self->modules, symbols);
    g_mutex_unlock(&self->lock);
    return symbols;
}

gboolean mv_module_symbols_is_outdated(MvModuleSymbols *self)
{
    if (self->debug_info && !self->warning)
        return FALSE;
    return self->locator != get_locator(self->symbolizer) ||
           (!self->found->code && self->cache_state != get_cache_state(self->module));
}

const char *mv_module_symbols_warning(MvModuleSymbols *self)
{
    return self->warning;
}

MvSymbolLevel mv_module_symbols_level(MvModuleSymbols *self)
{
    return self->debug_info ? MV_SYMBOLS_LINES : mv_symbol_table_level(self->symbols);
}

const char *mv_module_symbols_file(MvModuleSymbols *self)
{
    const MvModuleFiles *found = self->found;
    if (found->debug)
        return found->debug->path;
    for (guint i = 0; i < found->files->len; i++) {
        const MvElfFile *file = found->files->pdata[i];
        if (mv_elf_file_section(file, ".symtab"))
            return file->path;
    }
    return found->files->len ? ((const MvElfFile *)found->files->pdata[0])->path : NULL;
}

const GPtrArray *mv_module_symbols_attempts(MvModuleSymbols *self)
{
    return self->found->attempts;
}
