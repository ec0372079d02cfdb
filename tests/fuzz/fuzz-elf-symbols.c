/* The input is an ELF file, whose symbols are read through its sections or its dynamic segment. */
#include "viewer/symbols/names.h"
#include "viewer/symbols/symbol-table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(MvElfFile) file =
        mv_elf_file_new_from_memory(memcpy(g_malloc(size), data, size), size);
    if (!file)
        return 0;
    MvSymbolTable *table = mv_symbol_table_new();
    MvNames *names = mv_names_new();
    mv_symbol_table_add(table, file);
    for (guint64 address = 0; address < 4096; address += 32) {
        const MvSymbol *symbol = mv_symbol_table_find(table, address);
        if (symbol)
            g_assert_true(g_utf8_validate(mv_names_demangle(names, symbol->name), -1, NULL));
    }
    mv_names_free(names);
    mv_symbol_table_free(table);
    return 0;
}
