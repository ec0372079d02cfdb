#include "viewer/analysis/frames/frame-display.h"

typedef struct {
    const char *path;
    const char *name;
    const char *brief;
} NameCase;

static const NameCase cases[] = {
    { "/brief/c", "a_c_function_with_a_name_of_more_than_forty_bytes.isra.0",
      "a_c_function_with_a_name_of_more_than_forty_bytes.isra.0" },
    { "/brief/short", "ns::run(int) const", "ns::run(int) const" },
    { "/brief/template",
      "void std::__cxx11::basic_string<char, std::char_traits<char> >::_M_construct<char*>(char*, "
      "char*)",
      "std::basic_string<…>::_M_construct<…>(…)" },
    { "/brief/no-parameters", "unsigned long telemetry::storage::Index::count_entries() const",
      "telemetry::storage::Index::count_entries()" },
    { "/brief/anonymous", "(anonymous namespace)::parse_header(char const*, void (*)(int))",
      "(anonymous namespace)::parse_header(…)" },
    { "/brief/operator", "operator new(unsigned long, std::nothrow_t const&)", "operator new(…)" },
    { "/brief/call-operator", "telemetry::storage::Comparator::operator()(int, int) const",
      "telemetry::storage::Comparator::operator()(…)" },
    { "/brief/lambda", "telemetry::storage::run(int, char const*)::{lambda(int)#1}",
      "telemetry::storage::run(int, char const*)::{lambda(int)#1}" },
    { "/brief/unbalanced", ")))))))))))))))))))))))))))))))))))))))))))))",
      ")))))))))))))))))))))))))))))))))))))))))))))" },
};

static void test_brief(gconstpointer data)
{
    const NameCase *row = data;
    g_autofree char *brief = mv_brief_function(row->name);
    g_assert_cmpstr(brief, ==, row->brief);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_brief);
    return g_test_run();
}
