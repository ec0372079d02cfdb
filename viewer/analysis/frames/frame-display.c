#include "viewer/analysis/frames/frame-display.h"

#include "viewer/analysis/frames/frame-names.h"
#include "viewer/base/text.h"

enum { BRIEF_NAME_BYTES = 40 };

/* The name of a function template starts with its result type. */
static gboolean is_in_standard_library(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *next = name; *next && (depth || *next != '('); next++) {
        if (!depth && g_str_has_prefix(next, "operator"))
            break;
        depth += (*next == '<') - (*next == '>');
        if (*next == ' ' && !depth)
            start = next + 1;
    }
    return g_str_has_prefix(start, "std::") || g_str_has_prefix(start, "__gnu_cxx::");
}

gboolean mv_frame_is_system(const MvFrame *frame)
{
    const char *file = frame->file ? frame->file : "";
    return mv_frame_is_runtime(frame) || strstr(file, "/include/c++/") ||
           g_str_has_prefix(file, "/rustc/") || is_in_standard_library(frame->name);
}

/* The parenthesis that opens the last list, if no more than qualifiers follow that. */
static char *find_parameters(char *name)
{
    char *next = strrchr(name, ')');
    if (!next || strpbrk(next, ":}>"))
        return NULL;
    for (int depth = 0; next > name; next--) {
        depth += (*next == ')') - (*next == '(');
        if (!depth)
            return next;
    }
    return NULL;
}

/* What follows the result type, which ends at the last space outside of brackets. */
static const char *skip_result_type(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *next = name; *next && !g_str_has_prefix(next, "operator"); next++) {
        depth += (strchr("(<{[", *next) != NULL) - (strchr(")>}]", *next) != NULL);
        if (*next == ' ' && !depth)
            start = next + 1;
    }
    return start;
}

char *mv_brief_function(const char *name)
{
    g_autofree char *text = mv_shorten_function(name);
    char *parameters = strlen(name) > BRIEF_NAME_BYTES ? find_parameters(text) : NULL;
    if (!parameters)
        return g_steal_pointer(&text);
    const char *ending = parameters[1] == ')' ? "()" : "(…)";
    *parameters = '\0';
    g_auto(GStrv) parts = g_strsplit(skip_result_type(text), "__cxx11::", -1);
    g_autofree char *joined = g_strjoinv("", parts);
    return g_strconcat(joined, ending, NULL);
}
