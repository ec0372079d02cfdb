#include "viewer/analysis/frames/group-names.h"

#include "common/size-groups.h"
#include "viewer/analysis/frames/resolver-private.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

char *mv_describe_group_sizes(const MvResolver *resolver, guint32 node)
{
    const guint64 group = mv_nodes_size_group(resolver->capture->nodes, node);
    g_autofree char *least = mv_format_count(mt_size_group_least(group));
    g_autofree char *most = mv_format_count(mt_size_group_most(group));
    return g_str_equal(least, most)
               ? g_strdup_printf(ngettext("%s byte", "%s bytes", mt_size_group_most(group)), most)
               : g_strdup_printf(_("%s to %s bytes"), least, most);
}

/* std::make_shared() puts the object in its control block, whose first argument is its type. */
char *mv_name_class(const char *symbol)
{
    static const char prefix[] = "vtable for ";
    static const char *const shells[] = { "std::_Sp_counted_ptr_inplace<",
                                          "std::__1::__shared_ptr_emplace<" };
    if (!g_str_has_prefix(symbol, prefix))
        return NULL;
    const char *name = symbol + strlen(prefix);
    for (gsize i = 0; i < G_N_ELEMENTS(shells); i++) {
        if (!g_str_has_prefix(name, shells[i]))
            continue;
        const char *start = name + strlen(shells[i]), *end = start;
        for (int depth = 0; *end && (depth || *end != ','); end++)
            depth += (*end == '<') - (*end == '>');
        g_autofree char *inner = g_strndup(start, end - start);
        return mv_shorten_function(inner);
    }
    return mv_shorten_function(name);
}

/* Without symbols, the vtable's place has to stand for its class. */
char *mv_name_group_class(MvResolver *resolver, guint32 id)
{
    const MvNode *node = mv_nodes_get(resolver->capture->nodes, id);
    if (!node->module)
        return NULL;
    const char *symbol =
        mv_resolver_frames_at(resolver, node->module, node->address, FALSE).frames->name;
    char *name = mv_name_class(symbol);
    return name ? name : g_strdup(symbol);
}

char *mv_name_group_frame(MvResolver *resolver, guint32 id)
{
    g_autofree char *class = mv_name_group_class(resolver, id);
    const guint64 group = mv_nodes_size_group(resolver->capture->nodes, id);
    const guint64 least = mt_size_group_least(group), most = mt_size_group_most(group);
    if (class)
        return g_strdup_printf("[%s objects]", class);
    return least == most
               ? g_strdup_printf("[blocks of %" G_GUINT64_FORMAT " bytes]", most)
               : g_strdup_printf("[blocks of %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT " bytes]",
                                 least, most);
}
