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

enum { GROWTH = -1 };

/* `frames` is "module function …", innermost first, with ~ for a space. `subject` is a class of
 * leak, or GROWTH. */
static gboolean hides(const MvSuppressions *rules, int subject, MtAllocator allocator,
                      const char *frames)
{
    g_auto(GStrv) words = g_strsplit(frames, " ", -1);
    MvFrame storage[8];
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(MvStackFrame));
    for (gsize i = 0; words[2 * i]; i++) {
        g_strdelimit(words[2 * i + 1], "~", ' ');
        storage[i] = (MvFrame){ words[2 * i + 1], words[2 * i], words[2 * i],
                                "/src/file.c",    10 + i,       .has_symbol = TRUE };
        g_array_append_vals(stack, &(MvStackFrame){ .frame = &storage[i] }, 1);
    }
    return (subject == GROWTH ? mv_suppressions_match_growth(rules, stack)
                              : mv_suppressions_match_leak(rules, subject, allocator, stack)) >= 0;
}

static gboolean is_built_in(const char *frames)
{
    g_autoptr(MvSuppressions) rules = mv_suppressions_new();
    mv_suppressions_add_built_in(rules);
    g_assert_false(hides(rules, GROWTH, MT_ALLOCATOR_CALLOC, frames));
    return hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_CALLOC, frames);
}

static MvSuppressions *parse(const char *text)
{
    MvSuppressions *rules = mv_suppressions_new();
    g_assert_true(mv_suppressions_add_text(rules, text, "file", NULL));
    return rules;
}

static void test_allocators(void)
{
    g_autoptr(MvSuppressions) rules = parse("leak:calloc\nleak:^malloc$");
    g_assert_true(hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_CALLOC, "app main"));
    g_assert_false(hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_MALLOC, "c++ operator~new app main"));
    g_assert_false(hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_REALLOC, "app main"));
    g_assert_false(hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_UNKNOWN, "app main"));
}

static void test_valgrind(void)
{
    static const char frames[] = "/lib/libx.so.1 grab /bin/app app::Cache::add(int) /bin/app main";
    static const struct {
        const char *lines;
        gboolean matches;
        MtAllocator allocator;
        MtLeakClass class;
    } cases[] = {
        { "fun:malloc fun:grab", TRUE, MT_ALLOCATOR_MALLOC, 0 },
        { "fun:malloc fun:grab", FALSE, MT_ALLOCATOR_CALLOC, 0 },
        { "fun:*alloc fun:gr?b", TRUE, MT_ALLOCATOR_CALLOC, 0 },
        { "fun:_Znw* fun:grab", FALSE, MT_ALLOCATOR_MALLOC, 0 },
        { "fun:calloc fun:grab", TRUE, MT_ALLOCATOR_UNKNOWN, 0 },
        { "fun:calloc ...", FALSE, MT_ALLOCATOR_UNKNOWN, 0 },
        { "fun:grab", FALSE, 0, 0 },
        { "... fun:gra", FALSE, 0, 0 },
        { "fun:malloc fun:main", FALSE, 0, 0 },
        { "fun:malloc ... fun:main ...", TRUE, 0, 0 },
        { "... fun:main fun:*", FALSE, 0, 0 },
        { "... obj:/bin/app fun:main", TRUE, 0, 0 },
        { "... fun:main ... fun:grab", FALSE, 0, 0 },
        { "obj:*/vgpreload_memcheck*.so obj:*/libx.so*", TRUE, 0, 0 },
        { "... obj:libx.so.1", FALSE, 0, 0 },
        { "... src:file.c:11 src:f*.c", TRUE, 0, 0 },
        { "... src:file.c:13", FALSE, 0, 0 },
        { "... fun:_ZN3app5Cache3addEi", TRUE, 0, 0 },
        { "... fun:_ZN3app5Cache3addEl", FALSE, 0, 0 },
        { "... fun:_ZN3app5Cache3addE*", TRUE, 0, 0 },
        { "... fun:_ZN3app5Cache*", TRUE, 0, 0 },
        { "... fun:_ZN3app5Ca*", TRUE, 0, 0 },
        { "... fun:_ZN3app2Ca*", FALSE, 0, 0 },
        { "match-leak-kinds:reachable ... fun:main", FALSE, 0, MT_LEAK_DIRECT },
        { "match-leak-kinds:possible,definite ... fun:main", TRUE, 0, MT_LEAK_DIRECT },
        { "match-leak-kinds:definite ... fun:main", FALSE, 0, MT_LEAK_INDIRECT },
        { "match-leak-kinds:indirect ... fun:main", TRUE, 0, MT_LEAK_INDIRECT },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("{ name Memcheck:Leak %s }", cases[i].lines);
        g_autoptr(MvSuppressions) rules = parse(g_strdelimit(text, " ", '\n'));
        if (hides(rules, (int)cases[i].class, cases[i].allocator, frames) != cases[i].matches)
            g_error("%s", cases[i].lines);
        g_assert_false(hides(rules, GROWTH, cases[i].allocator, frames));
    }
    g_autoptr(MvSuppressions) rules = parse("{\nname\nMemcheck:Leak\nfun:_Znam\nfun:main\n}");
    g_assert_true(hides(rules, MT_LEAK_DIRECT, MT_ALLOCATOR_MALLOC, "c++ operator~new app main"));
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
    g_test_add_func("/suppressions/allocators", test_allocators);
    g_test_add_func("/suppressions/valgrind", test_valgrind);
    return g_test_run();
}
