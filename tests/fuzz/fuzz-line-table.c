/* The input serves as each of the sections that a line program reads. */
#include "viewer/symbols/line-table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MtCursor input = mt_cursor(data, size);
    MvLineSections sections = { input, input, input, .is_big_endian = size % 2 };
    MvRangeMap code = { 0 };
    mv_range_map_add(&code, 1, G_MAXUINT64, 0);
    MvNames *names = mv_names_new();
    MvLineTable *table = mv_line_table_new(&sections, 0, "/source", &code, names);
    for (guint i = 0; i < 64; i++) {
        guint line;
        const char *path = mv_line_table_find(table, (guint64)1 << i, &line);
        g_assert_true(!path || g_utf8_validate(path, -1, NULL));
        mv_line_table_file(table, i);
    }
    mv_line_table_free(table);
    mv_names_free(names);
    mv_range_map_clear(&code);
    return 0;
}
