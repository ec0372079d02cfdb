/* Reads a suppression file, and matches its patterns against each other and against a stack. */
#include "viewer/analysis/frames/suppressions.h"
#include "viewer/base/text-file.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(MvSuppressions) rules = mv_suppressions_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *text = mv_text_file_decode((const char *)data, size, "file", &error);
    gboolean is_read = text && mv_suppressions_add_text(rules, text, "file", &error);
    g_assert_true(is_read == !error);
    const char *previous = "";
    for (guint i = 0; i < mv_suppressions_count(rules); i++) {
        const char *pattern = mv_suppressions_get(rules, i)->pattern;
        g_assert_true(*pattern && g_utf8_validate(pattern, -1, NULL));
        g_assert_true(mv_pattern_matches(pattern, pattern) || strpbrk(pattern, "^$"));
        mv_pattern_matches(pattern, previous);
        previous = pattern;
    }
    const MvFrame frames[] = {
        { "app::Cache::add(int)", "app", "/bin/app", "/src/cache.cpp", 7, .has_symbol = TRUE },
        { .name = "[cut]", .module = "" },
    };
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(MvStackFrame));
    for (gsize i = 0; i < 6; i++)
        g_array_append_vals(stack, &(MvStackFrame){ .frame = &frames[i % 2] }, 1);
    int leak = mv_suppressions_match_leak(rules, MT_LEAK_DIRECT, size % MT_ALLOCATORS, stack);
    int growth = mv_suppressions_match_growth(rules, stack);
    g_assert_true(growth < 0 || (leak >= 0 && leak <= growth));
    return 0;
}
