/* Reads a suppression file, and matches its patterns against each other. */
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
    return 0;
}
