#include "viewer/symbols/symbolizer.h"

#include "viewer/symbols/debug-info.h"
#include "viewer/symbols/locator.h"
#include "viewer/symbols/symbol-table.h"

#include <glib/gi18n.h>

#define MAX_REJECTIONS_SHOWN 3
#define MIPS_ARCH_32R6 0x90000000u /* In e_flags; only 64R6 is higher. */

struct MvSymbolizer {
    MvLocator *locator;
    GMutex lock; /* For `modules`. */
    GPtrArray *modules;
};

struct MvModuleSymbols {
    MvModuleFiles *found;
    char *warning;
    GMutex lock; /* For the rest, which grows as it is used. */
    MvNames *names;
    MvSymbolTable *symbols;
    MvDebugInfo *debug_info; /* May be NULL. */
};

static void module_free(gpointer data)
{
    MvModuleSymbols *self = data;
    mv_debug_info_free(self->debug_info);
    mv_symbol_table_free(self->symbols);
    mv_names_free(self->names);
    mv_module_files_free(self->found);
    g_mutex_clear(&self->lock);
    g_free(self->warning);
    g_free(self);
}

MvSymbolizer *mv_symbolizer_new(const MvSymbolPaths *paths)
{
    MvSymbolizer *self = g_new0(MvSymbolizer, 1);
    self->locator = mv_locator_new(paths);
    self->modules = g_ptr_array_new_with_free_func(module_free);
    g_mutex_init(&self->lock);
    return self;
}

void mv_symbolizer_free(MvSymbolizer *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->modules);
    mv_locator_free(self->locator);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static void add_problem(GString *problems, const char *path, const char *predicate)
{
    /* Translators: a path, and what is wrong with it, such as "is not an ELF file". */
    g_autofree char *problem = g_strdup_printf(_("“%s” %s"), path, predicate);
    if (!strstr(problems->str, problem))
        g_string_append_printf(problems, "%s%s", problems->len ? "; " : "", problem);
}

static void read_files(MvModuleSymbols *self, GString *problems)
{
    MvModuleFiles *found = self->found;
    if (found->debug) {
        g_autofree char *problem = NULL;
        self->debug_info =
            mv_debug_info_new(found->debug, found->supplement, self->names, &problem);
        if (problem)
            add_problem(problems, found->debug->path, problem);
    }
    for (guint i = 0; i < found->files->len; i++) {
        MvElfFile *file = found->files->pdata[i];
        if (!mv_symbol_table_add(self->symbols, file) && !mv_elf_file_is_cut_short(file))
            add_problem(problems, file->path, _("is damaged: its symbols cannot be read"));
        mv_elf_file_finish_reading(file);
    }
}

/* A file that was turned down matters only if it might have given more than we have. */
static void add_rejections(const MvModuleSymbols *self, GString *problems)
{
    const MvModuleFiles *found = self->found;
    guint shown = 0;
    for (int unrelated = FALSE; unrelated <= (found->files->len == 0); unrelated++) {
        for (guint i = 0; i < found->rejections->len && shown < MAX_REJECTIONS_SHOWN; i++) {
            const MvRejection *rejection = &g_array_index(found->rejections, MvRejection, i);
            if (rejection->is_unrelated == unrelated) {
                add_problem(problems, rejection->path, rejection->reason);
                shown++;
            }
        }
    }
}

static char *word_warning(const MvModuleSymbols *self, const MvModuleInfo *module,
                          GString *problems)
{
    const char *path = module->path ? module->path : "";
    const GPtrArray *files = self->found->files;
    if (g_str_equal(path, "[vdso]"))
        return NULL;
    if (!self->debug_info)
        add_rejections(self, problems);
    if (files->len == 0 && problems->len == 0)
        return g_strdup_printf(_("No symbols for “%s”: no such file was found; "
                                 "give --sysroot or --debug-dir"),
                               path);
    if (files->len == 0)
        return g_strdup_printf(_("No symbols for “%s”: %s"), path, problems->str);
    if (module->build_id_bytes == 0 && !module->has_fingerprint) {
        add_problem(problems, ((const MvElfFile *)files->pdata[0])->path,
                    _("has the same segments, but there is no build id or fingerprint to check"));
        return g_strdup_printf(_("Symbols for “%s” may be wrong: %s"), path, problems->str);
    }
    if (problems->len > 0)
        return g_strdup_printf(_("Symbols for “%s” are incomplete: %s"), path, problems->str);
    return NULL;
}

MvModuleSymbols *mv_symbolizer_load(MvSymbolizer *self, const MvModuleInfo *module)
{
    MvModuleSymbols *symbols = g_new0(MvModuleSymbols, 1);
    g_mutex_init(&symbols->lock);
    symbols->found = mv_locator_find(self->locator, module);
    symbols->names = mv_names_new();
    symbols->symbols = mv_symbol_table_new();

    g_autoptr(GString) problems = g_string_new(NULL);
    read_files(symbols, problems);
    g_autofree char *warning = word_warning(symbols, module, problems);
    symbols->warning = warning ? g_utf8_make_valid(warning, -1) : NULL;

    g_mutex_lock(&self->lock);
    g_ptr_array_add(self->modules, symbols);
    g_mutex_unlock(&self->lock);
    return symbols;
}

const char *mv_module_symbols_warning(MvModuleSymbols *self)
{
    return self->warning;
}

/* Returns an address inside the call that returns to `address`. A mode bit needs no clearing in
 * other addresses: it stays inside the instruction, and MIPS16 line tables even have it set. */
static guint64 step_back(const MvElfFile *file, guint64 address)
{
    if (mv_elf_file_has_mode_bit(file) && (address & 1))
        return address - 2;
    /* Skip the delay slot, which may come from another line. Release 6 has calls without one. */
    if (file->header.e_machine == EM_MIPS && (file->header.e_flags & EF_MIPS_ARCH) < MIPS_ARCH_32R6)
        return address - 8;
    return address - 1;
}

/* A mangled symbol adds the parameters, and a public one replaces libc's inner name. */
static gboolean is_better_than_dwarf(const MvSymbol *symbol, const char *shown,
                                     const char *function)
{
    if (!function)
        return TRUE;
    if (mv_name_is_mangled(symbol->name))
        return !mv_name_is_mangled(shown);
    return symbol->is_public && *function == '_';
}

void mv_module_symbols_resolve(MvModuleSymbols *self, guint64 address, gboolean is_return_address,
                               GArray *out)
{
    if (is_return_address && self->found->files->len > 0)
        address = step_back(self->found->files->pdata[0], address);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    (void)locker;
    if (!self->debug_info)
        g_array_append_vals(out, &(MvLocation){ 0 }, 1);
    else if (mv_debug_info_resolve(self->debug_info, address, out))
        return;
    MvLocation *outermost = &g_array_index(out, MvLocation, out->len - 1);
    const MvSymbol *symbol = mv_symbol_table_find(self->symbols, address);
    const char *shown = symbol ? mv_names_demangle(self->names, symbol->name) : NULL;
    if (symbol && is_better_than_dwarf(symbol, shown, outermost->function))
        outermost->function = shown;
}
