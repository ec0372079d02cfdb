#include "viewer/analysis/frames/frame-names.h"

#include "viewer/analysis/frames/suppressions.h"

/* Each entry is a whole name or a prefix of one. */
static const char *const wrappers[] = {
    "strdup",
    "__strdup",
    "__GI___strdup",
    "strndup",
    "__strndup",
    "__GI___strndup",
    "wcsdup",
    "asprintf",
    "__asprintf",
    "___asprintf",
    "__asprintf_chk",
    "vasprintf",
    "__vasprintf",
    "__vasprintf_chk",
    "__vasprintf_internal",
    "xmalloc",
    "xcalloc",
    "xrealloc",
    "xreallocarray",
    "xzalloc",
    "xstrdup",
    "xstrndup",
    "xmemdup",
    "xasprintf",
    "g_malloc*",
    "g_realloc*",
    "g_try_malloc*",
    "g_try_realloc*",
    "g_aligned_alloc*",
    "g_slice_alloc*",
    "g_memdup*",
    "g_strdup*",
    "g_strndup",
    "g_strconcat",
    "g_vasprintf",
    "CRYPTO_malloc",
    "CRYPTO_zalloc",
    "CRYPTO_realloc",
    "CRYPTO_strdup",
    "operator new*",
    "__gnu_cxx::new_allocator<*",
    "std::__new_allocator<*",
    "std::__1::__libcpp_allocate*",
    "__rust_alloc*",
    "__rust_realloc",
};

static const char *const allocator_classes[] = {
    "std::allocator<",      "std::allocator_traits<",      "std::_Vector_base<",
    "std::__1::allocator<", "std::__1::allocator_traits<",
};

gboolean mv_name_matches(const char *pattern, const char *text)
{
    if (!text || !strchr(pattern, '*') || strpbrk(pattern, "($"))
        return g_strcmp0(pattern, text) == 0;
    g_autofree char *anchored = g_strconcat("^", pattern, "$", NULL);
    return mv_pattern_matches(anchored, text);
}

gsize mv_function_name_length(const char *name)
{
    const char *clone = strstr(name, " [clone ");
    if (clone)
        return clone - name;
    gsize length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return length && name[length] == '.' ? length : strlen(name);
}

static gboolean is_function(const char *pattern, const char *name)
{
    gsize length = strlen(pattern);
    return strncmp(name, pattern, length) == 0 &&
           (name[length] == '(' || mv_function_name_length(name) == length);
}

gboolean mv_function_matches(const char *pattern, const MvFrame *frame)
{
    return (frame->has_symbol && is_function(pattern, frame->name)) ||
           mv_name_matches(pattern, frame->name);
}

gboolean mv_frame_matches(const char *pattern, const MvFrame *frame)
{
    return *pattern &&
           (mv_function_matches(pattern, frame) || mv_name_matches(pattern, frame->module) ||
            g_strcmp0(pattern, frame->file) == 0);
}

/* These classes also construct and destroy, which runs the program's own code. */
static gboolean is_allocate_method(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(allocator_classes); i++) {
        if (g_str_has_prefix(name, allocator_classes[i]))
            return strstr(name, ">::allocate") || strstr(name, ">::_M_allocate");
    }
    return FALSE;
}

gboolean mv_frame_is_wrapper(const MvFrame *frame)
{
    const char *name = frame->name;
    if (!frame->has_symbol || strstr(name, ">::construct") || strstr(name, ">::destroy"))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (*name != *wrappers[i])
            continue;
        gsize length = strcspn(wrappers[i], "*");
        if (wrappers[i][length] ? strncmp(name, wrappers[i], length) == 0
                                : is_function(wrappers[i], name))
            return TRUE;
    }
    return is_allocate_method(name);
}

gboolean mv_frame_is_runtime(const MvFrame *frame)
{
    static const char *const prefixes[] = { "libc.", "libc-", "libc++",   "libstdc++",
                                            "ld-",   "ld.so", "libuClibc" };
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(frame->module, prefixes[i]))
            return TRUE;
    }
    return FALSE;
}
