/* Numbers, names and addresses as people read and type them. */
#include "viewer/base/text-file.h"
#include "viewer/base/text.h"
#include "viewer/link/address.h"

/* Takes `text`. */
static void check(char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
    g_free(text);
}

static void test_numbers(void)
{
    check(mv_format_bytes(1023), "1023 B");
    check(mv_format_bytes((1 << 20) - 1), "1.0 MiB");
    check(mv_format_count(999), "999");
    check(mv_format_count(1234567), "1,234,567");
    check(mv_format_share(0.99999), "99.9%");
    check(mv_format_share(0.00001), "<0.1%");
    check(mv_format_time(1250, 10), "1.25 s");
    check(mv_format_time(187500, 100), "3:07.5");
    check(mv_format_time(G_GUINT64_CONSTANT(9) * 86400000 + 61000, 1000), "9d 00:01:01");
}

static void test_function_names(void)
{
    static const char *const cases[][2] = {
        { "max<int>(int, int)", "max<int>(int, int)" },
        { "std::map<int, std::vector<int, std::allocator<int> > >::operator[](int&&)",
          "std::map<…>::operator[](int&&)" },
        { "out& operator<< <std::vector<int, std::allocator<int> > >(out&)",
          "out& operator<< <…>(out&)" },
        { "ptr<std::vector<int, std::allocator<int> > >::operator->() const",
          "ptr<…>::operator->() const" },
        { "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
          "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop" },
        { "a_name_that_is_long_enough_to_shorten<but_is<not_balanced>",
          "a_name_that_is_long_enough_to_shorten<but_is<not_balanced>" },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        check(mv_shorten_function(cases[i][0]), cases[i][1]);
}

static void test_addresses(void)
{
    static const char *const cases[][2] = {
        { "board", "board:7734" },
        { "board:99", "board:99" },
        { "::1", "[::1]:7734" },
        { "[::1]", "[::1]:7734" },
        { "[::1]:99", "[::1]:99" },
        { "", NULL },
        { ":99", NULL },
        { "board:0", NULL },
        { "board:65536", NULL },
        { "[::1", NULL },
        { "ssh://board", "ssh://board" },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MvAddress) address = mv_address_parse(cases[i][0], NULL);
        g_assert_cmpstr(address ? address->name : NULL, ==, cases[i][1]);
    }
}

typedef struct {
    const char *name;
    const char *bytes;
    gsize size;
    const char *text; /* NULL if the file is refused. */
} FileCase;

#define BYTES(literal) literal, sizeof(literal) - 1
static const FileCase file_cases[] = {
    { "/text/file/empty", BYTES(""), "" },
    { "/text/file/utf-8", BYTES("xé\n"), "xé\n" },
    { "/text/file/utf-8-with-mark", BYTES("\xef\xbb\xbfx\n"), "x\n" },
    { "/text/file/latin-1", BYTES("x\xe9\n"), "x\ufffd\n" },
    { "/text/file/utf-16-le", BYTES("x\0\xe9\0"), "xé" },
    { "/text/file/utf-16-be", BYTES("\0x\0\xe9"), "xé" },
    { "/text/file/utf-16-le-with-mark", BYTES("\xff\xfex\0\xe9\0"), "xé" },
    { "/text/file/utf-16-be-with-mark", BYTES("\xfe\xff\0x\0\xe9"), "xé" },
    { "/text/file/utf-16-cut-short", BYTES("\xff\xfex\0y"), NULL },
    { "/text/file/binary", BYTES("\177ELF\2\1\0\0"), NULL },
    { "/text/file/stray-zero", BYTES("leak:x\n\0"), NULL },
};

static void test_file(gconstpointer data)
{
    const FileCase *test = data;
    g_autoptr(GError) error = NULL;
    check(mv_text_file_decode(test->bytes, test->size, "rules", &error), test->text);
    g_assert_cmpstr(error ? error->message : NULL, ==,
                    test->text ? NULL : "“rules” is not UTF-8 or UTF-16 text");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/numbers", test_numbers);
    g_test_add_func("/text/function-names", test_function_names);
    g_test_add_func("/text/addresses", test_addresses);
    for (gsize i = 0; i < G_N_ELEMENTS(file_cases); i++)
        g_test_add_data_func(file_cases[i].name, &file_cases[i], test_file);
    return g_test_run();
}
