#include "viewer/symbols/module-symbols.h"
#include "viewer/symbols/architectures.h"

#define MIPS_ARCH_32R6 0x90000000u /* In e_flags; only 64R6 is higher. */

enum { UNSIZED_FUNCTION_BYTES = 256 }; /* What is shown past an address if the end is unknown. */

gboolean mv_module_symbols_place_in_kernel(MvModuleSymbols *self, gboolean is_relative,
                                           guint64 *address)
{
    if (!self->kernel_start)
        return FALSE;
    const GElf_Ehdr *header = &((const MvElfFile *)self->found->files->pdata[0])->header;
    gboolean is_32_bit = header->e_ident[EI_CLASS] == ELFCLASS32;
    /* Other kernels are usually moved to a random address. */
    if (!is_relative)
        return is_32_bit && (mv_arch_traits(header->e_machine) & MV_ARCH_HAS_FIXED_KERNEL);
    *address =
        (self->kernel_start + (guint64)(gint32)*address) & (is_32_bit ? G_MAXUINT32 : G_MAXUINT64);
    return TRUE;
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

static MvCodeFile *get_code(MvModuleSymbols *self, MvSearchGoal goal)
{
    if (self->code || self->found->files->len == 0 ||
        (self->has_sought_code && goal == MV_SEARCH_LOCAL_CODE))
        return self->code;
    /* The file may have been rebuilt since it was found, so it is verified again. */
    g_autoptr(MvModuleFiles) found = mv_locator_find(self->locator, self->module, goal);
    mv_activity_set(mv_symbolizer_activity(self->symbolizer), NULL, NULL, 0);
    self->code = found->code ? mv_code_file_open(found->code->path) : NULL;
    self->has_sought_code = TRUE;
    return self->code;
}

static guint64 without_mode_bit(const MvModuleSymbols *self, guint64 address)
{
    return mv_elf_file_has_mode_bit(self->found->files->pdata[0]) ? address & ~(guint64)1 : address;
}

static guint64 find_start(MvModuleSymbols *self, guint64 address, gboolean is_return_address)
{
    MvCodeFile *code = get_code(self, MV_SEARCH_LOCAL_CODE);
    guint64 start, bytes;
    if (!code || !mv_code_file_find_function(code, address, is_return_address, &start, &bytes))
        return 0;
    start = without_mode_bit(self, start);
    /* A search for a prologue may have run into the named function before. */
    return mv_symbol_table_has_start_in(self->symbols, start, without_mode_bit(self, address) - 1)
               ? 0
               : start;
}

/* Assembly may go on past the end that it declares, as ARM's clone() does for the new thread. */
static const MvSymbol *find_overrun(MvModuleSymbols *self, guint64 address, const char *file)
{
    const MvSymbol *before = mv_symbol_table_find_before(self->symbols, address);
    if (!before || !file || !(g_str_has_suffix(file, ".S") || g_str_has_suffix(file, ".s")))
        return NULL;
    g_autoptr(GArray) start = g_array_new(FALSE, FALSE, sizeof(MvLocation));
    mv_debug_info_resolve(self->debug_info, before->start, start);
    return g_strcmp0(g_array_index(start, MvLocation, 0).file, file) == 0 ? before : NULL;
}

static gboolean is_in_data(const MvModuleInfo *module, guint64 address)
{
    guint32 flags = 0;
    for (gsize i = 0; i < module->segment_count && module->segments[i].address <= address; i++)
        flags = module->segments[i].flags;
    return (flags & (PF_W | PF_X)) == PF_W;
}

/* A variable whose type has a std::string gets a tag, which would look like an index. */
static const char *name_object(MvModuleSymbols *self, const MvSymbol *symbol)
{
    g_auto(GStrv) parts =
        g_strsplit(mv_names_demangle(self->names, symbol->name), "[abi:cxx11]", -1);
    g_autofree char *joined = g_strjoinv("", parts);
    return mv_names_intern(self->names, joined);
}

/* Returns FALSE if the address may be in code. */
static gboolean resolve_data(MvModuleSymbols *self, guint64 address, GArray *out)
{
    const MvSymbol *symbol = mv_symbol_table_find_object(self->symbols, address);
    if (!symbol && !is_in_data(self->module, address))
        return FALSE;
    const char *name = symbol ? name_object(self, symbol) : NULL;
    MvLocation location = { .function = name };
    gboolean is_named = (symbol && g_str_has_prefix(symbol->name, "_ZTV")) ||
                        (self->debug_info &&
                         mv_debug_info_find_variable(
                             self->debug_info, address,
                             symbol && mv_name_is_mangled(symbol->name) ? name : NULL, &location));
    if (!is_named && symbol && address != symbol->start) {
        g_autofree char *inside =
            g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, address - symbol->start);
        location.function = mv_names_intern(self->names, inside);
    }
    g_array_append_val(out, location);
    return TRUE;
}

void mv_module_symbols_resolve(MvModuleSymbols *self, guint64 address, gboolean is_return_address,
                               GArray *out)
{
    guint64 inside = is_return_address && self->found->files->len > 0
                         ? step_back(self->found->files->pdata[0], address)
                         : address;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    (void)locker;
    if (!is_return_address && resolve_data(self, address, out))
        return;
    if (!self->debug_info)
        g_array_append_vals(out, &(MvLocation){ 0 }, 1);
    else if (mv_debug_info_resolve(self->debug_info, inside, out))
        return;
    MvLocation *outermost = &g_array_index(out, MvLocation, out->len - 1);
    const MvSymbol *symbol = mv_symbol_table_find(self->symbols, inside);
    if (!symbol && !outermost->function && mv_module_symbols_level(self) == MV_SYMBOLS_LINES)
        symbol = find_overrun(self, inside, outermost->file);
    const char *shown = symbol ? mv_names_demangle(self->names, symbol->name) : NULL;
    if (symbol && is_better_than_dwarf(symbol, shown, outermost->function))
        outermost->function = shown;
    if (!outermost->function && mv_module_symbols_level(self) < MV_SYMBOLS_FUNCTIONS)
        outermost->start = find_start(self, address, is_return_address);
}

gboolean mv_module_symbols_find_code(MvModuleSymbols *self, guint64 address, MvCode *out)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    (void)locker;
    MvCodeFile *code = get_code(self, MV_SEARCH_CODE);
    const MvSymbol *symbol = mv_symbol_table_find(self->symbols, address);
    guint64 start, bytes;
    if (code && symbol) {
        *out = (MvCode){ .start = symbol->start, .is_compact = symbol->is_compact };
        bytes = symbol->bytes;
    } else if (code && mv_code_file_find_function(code, address, FALSE, &start, &bytes)) {
        *out = (MvCode){ .start = without_mode_bit(self, start) };
        out->is_compact = out->start != start;
    } else {
        return FALSE;
    }
    if (!bytes)
        bytes = MAX(address, out->start) - out->start + UNSIZED_FUNCTION_BYTES;
    return mv_code_file_read(code, bytes, out);
}
