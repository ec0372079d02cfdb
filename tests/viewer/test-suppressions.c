/* What patterns match, and how little the built-in rules do. */
#include "viewer/analysis/frames/suppressions.h"

static void test_patterns(void)
{
    static const struct {
        const char *pattern, *text;
        gboolean matches;
    } cases[] = {
        { "bar", "foobarbaz", TRUE },   { "Bar", "foobar", FALSE },   { "^foo", "foobar", TRUE },
        { "^bar", "foobar", FALSE },    { "bar$", "foobar", TRUE },   { "foo$", "foobar", FALSE },
        { "^foo$", "foo", TRUE },       { "^foo$", "foofoo", FALSE }, { "foo$", "foo/foo", TRUE },
        { "f*b*z", "foobarbaz", TRUE }, { "z*f", "foobaz", FALSE },   { "^*bar", "foobar", TRUE },
        { "foo*$", "foobar", TRUE },    { "^ab*ba$", "aba", FALSE },  { "f.o", "foo", FALSE },
        { "f?o", "foo", FALSE },        { "*", "x", TRUE },           { "*", "", FALSE },
        { "*", NULL, FALSE },           { "$", "x", FALSE },          { "a^b", "a^b", TRUE },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (mv_pattern_matches(cases[i].pattern, cases[i].text) != cases[i].matches)
            g_error("%s against %s", cases[i].pattern, cases[i].text);
    }
}

/* `frames` is "module function …", innermost first. */
static gboolean is_built_in(const char *frames)
{
    g_autoptr(MvSuppressions) rules = mv_suppressions_new();
    mv_suppressions_add_built_in(rules);
    g_auto(GStrv) words = g_strsplit(frames, " ", -1);
    MvFrame storage[8];
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(MvStackFrame));
    for (gsize i = 0; words[2 * i]; i++) {
        storage[i] = (MvFrame){ words[2 * i + 1], words[2 * i], .has_symbol = TRUE };
        g_array_append_vals(stack, &(MvStackFrame){ .frame = &storage[i] }, 1);
    }
    return mv_suppressions_match(rules, stack) >= 0;
}

static void test_built_in(void)
{
    g_assert_true(is_built_in("ld.so.1 calloc ld.so.1 _dl_allocate_tls libc.so.6 pthread_create"));
    g_assert_true(is_built_in("ld-linux.so.2 ___tls_get_addr app main"));
    g_assert_true(is_built_in("libstdc++.so.6 _GLOBAL__sub_I_eh_alloc.cc ld.so.1 call_init"));
    g_assert_false(is_built_in("libc.so.6 strdup app main libc.so.6 __libc_start_main"));
    g_assert_false(is_built_in("ld-linux.so.2 call_init ld-linux.so.2 _dl_init"));
    g_assert_false(is_built_in("libc.so.6 start_thread libc.so.6 clone"));
    g_assert_false(is_built_in("app on_signal ld.so.1 __tls_get_addr app main"));
    g_assert_false(is_built_in("app my_tls_get_addr app main"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suppressions/patterns", test_patterns);
    g_test_add_func("/suppressions/built-in", test_built_in);
    return g_test_run();
}
