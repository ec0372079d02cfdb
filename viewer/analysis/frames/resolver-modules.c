/* Where the resolver gets each module's names from. */
#include "viewer/analysis/frames/resolver-private.h"
#include "viewer/base/text.h"
#include "viewer/symbols/elf-file.h"

#include <glib/gi18n.h>

char *mv_describe_module(MvCapture *capture, guint32 module)
{
    const MvModuleInfo *info = mv_capture_get_module(capture, module);
    return mv_make_printable(info && *info->path ? info->path : "[anonymous]");
}

static MvModuleSymbols *look_up(MvResolver *self, guint32 module)
{
    g_mutex_lock(&self->lock);
    MvModuleSymbols *symbols = g_hash_table_lookup(self->symbols, GUINT_TO_POINTER(module));
    g_mutex_unlock(&self->lock);
    return symbols;
}

static void note_needed(MvResolver *self, guint32 module, MvModuleSymbols *symbols)
{
    g_mutex_lock(&self->lock);
    if (symbols || !g_hash_table_contains(self->symbols, GUINT_TO_POINTER(module)))
        g_hash_table_insert(self->symbols, GUINT_TO_POINTER(module), symbols);
    g_mutex_unlock(&self->lock);
}

static MvModuleSymbols *get_symbols(MvResolver *self, guint32 module)
{
    MvModuleSymbols *symbols = look_up(self, module);
    if (symbols)
        return symbols;
    g_mutex_lock(&self->loading_lock);
    symbols = look_up(self, module);
    if (!symbols) {
        symbols =
            mv_symbolizer_load(self->symbolizer, mv_capture_get_module(self->capture, module));
        note_needed(self, module, symbols);
    }
    g_mutex_unlock(&self->loading_lock);
    return symbols;
}

/* Returns NULL unless the names packed in the capture are the best that are available. */
static const MvPackedModule *get_packed(MvResolver *self, guint32 module)
{
    if (g_once_init_enter(&self->packed))
        g_once_init_leave(&self->packed,
                          mv_packed_names_read(mv_chunk_reader_fd(self->capture->reader)));
    const MvPackedModule *packed = mv_packed_names_module(self->packed, module);
    if (!packed)
        return NULL;
    note_needed(self, module, NULL);
    if (packed->level == MV_SYMBOLS_LINES)
        return packed;
    MvSymbolLevel found = mv_module_symbols_level(get_symbols(self, module));
    return packed->level >= found ? packed : NULL;
}

gboolean mv_resolver_find_sent_symbol(MvResolver *self, guint32 module, guint64 address,
                                      gboolean is_return_address, MvSentSymbol *out)
{
    MvPerf *perf = self->capture->perf;
    return mv_perf_find_symbol(perf, module, address - is_return_address, out) ||
           (is_return_address && !address && mv_perf_find_symbol(perf, module, address, out));
}

static void locate_in_files(MvResolver *self, guint32 module, guint64 address,
                            gboolean is_return_address, GArray *out)
{
    MvModuleSymbols *symbols = get_symbols(self, module);
    if (g_str_equal(mv_capture_get_module(self->capture, module)->path, MV_KERNEL_MODULE) &&
        !mv_module_symbols_place_in_kernel(symbols, !self->capture->perf->lacks_kernel_base,
                                           &address))
        g_array_set_size(out, 1);
    else
        mv_module_symbols_resolve(symbols, address, is_return_address, out);
}

void mv_resolver_locate(MvResolver *self, guint32 module, guint64 address,
                        gboolean is_return_address, GArray *out)
{
    MvSentSymbol sent;
    gboolean was_sent =
        mv_resolver_find_sent_symbol(self, module, address, is_return_address, &sent);
    if (!module || (was_sent && *sent.owner))
        g_array_set_size(out, 1);
    else if (!get_packed(self, module) ||
             !mv_packed_names_find(self->packed, module, address, is_return_address, out))
        locate_in_files(self, module, address, is_return_address, out);
    MvLocation *outermost = &g_array_index(out, MvLocation, out->len - 1);
    if (was_sent && !outermost->function)
        outermost->function = sent.name;
}

static const char *get_warning(MvResolver *self, guint32 module)
{
    const MvPackedModule *packed = get_packed(self, module);
    return packed ? packed->warning : mv_module_symbols_warning(get_symbols(self, module));
}

static int compare_strings(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *mv_resolver_list_warnings(MvResolver *self)
{
    g_mutex_lock(&self->lock);
    g_autoptr(GList) modules = g_hash_table_get_keys(self->symbols);
    g_mutex_unlock(&self->lock);

    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const GList *module = modules; module; module = module->next) {
        const char *warning = get_warning(self, GPOINTER_TO_UINT(module->data));
        if (warning && g_hash_table_add(seen, (char *)warning))
            g_ptr_array_add(warnings, mv_make_printable(warning));
    }
    g_ptr_array_sort(warnings, compare_strings);
    return warnings;
}

static char *printable_or_null(const char *text)
{
    return text ? mv_make_printable(text) : NULL;
}

static void describe_search(MvModuleSymbols *symbols, MvModuleStatus *status)
{
    const GPtrArray *attempts = mv_module_symbols_attempts(symbols);
    status->level = mv_module_symbols_level(symbols);
    status->file = printable_or_null(mv_module_symbols_file(symbols));
    for (guint i = 0; i < attempts->len; i++) {
        const MvAttempt *attempt = attempts->pdata[i];
        g_autofree char *path = mv_make_printable(attempt->path);
        g_autofree char *outcome = mv_make_printable(attempt->outcome);
        mv_attempts_add(status->attempts, path, attempt->verdict, outcome);
    }
}

static void describe_names(MvResolver *self, MvModuleStatus *status)
{
    const MvPackedModule *packed = get_packed(self, status->id);
    status->warning = printable_or_null(get_warning(self, status->id));
    if (!packed || packed->level < MV_SYMBOLS_LINES)
        describe_search(get_symbols(self, status->id), status);
    gboolean were_sent = !status->level && mv_perf_count_symbols(self->capture->perf) &&
                         (g_str_equal(status->path, MV_KERNEL_MODULE) ||
                          g_str_equal(status->path, MV_PROFILER_MODULE));
    if (were_sent || (packed && packed->level)) {
        g_free(status->file);
        status->file = mv_make_printable(self->capture->path);
        status->level = packed && packed->level ? packed->level : MV_SYMBOLS_FUNCTIONS;
        mv_attempts_add(status->attempts, status->file, MV_VERDICT_USED, _("has the names inside"));
    }
}

GPtrArray *mv_resolver_list_modules(MvResolver *self)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)mv_module_status_free);
    const MvModuleInfo *info;
    for (guint32 id = 1; (info = mv_capture_get_module(self->capture, id)); id++) {
        MvModuleStatus *status = g_new0(MvModuleStatus, 1);
        status->id = id;
        status->path = mv_describe_module(self->capture, id);
        status->arch = mv_make_printable(info->arch);
        if (info->build_id_bytes)
            status->build_id = mv_build_id_to_hex(info->build_id, info->build_id_bytes);
        status->attempts = mv_attempts_new();
        g_ptr_array_add(list, status);
    }
    const MvNodes *nodes = self->capture->nodes;
    for (guint32 id = 1, count = g_atomic_int_get(&nodes->count); id < count; id++) {
        guint32 module = mv_nodes_get(nodes, id)->module;
        if (module && module <= list->len)
            ((MvModuleStatus *)list->pdata[module - 1])->is_in_stacks = TRUE;
    }
    for (guint i = 0; i < list->len; i++) {
        if (((MvModuleStatus *)list->pdata[i])->is_in_stacks)
            describe_names(self, list->pdata[i]);
    }
    return list;
}

char *mv_resolver_find_source(MvResolver *self, const MvFrame *frame)
{
    const MvModuleInfo *module = mv_capture_get_module(self->capture, frame->module_id);
    return module && frame->file ? mv_symbolizer_find_source(self->symbolizer, module, frame->file)
                                 : NULL;
}

gboolean mv_resolver_find_code(MvResolver *self, guint32 module, guint64 address, MvCode *out)
{
    const MvModuleInfo *info = mv_capture_get_module(self->capture, module);
    return info && *info->path != '[' &&
           mv_module_symbols_find_code(get_symbols(self, module), address, out);
}
