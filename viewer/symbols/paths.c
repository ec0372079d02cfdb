#include "viewer/symbols/paths.h"

static const char *const *copy_list(const char *const *list)
{
    return (const char *const *)(list ? g_strdupv((GStrv)list) : g_new0(char *, 1));
}

MvSymbolPaths *mv_symbol_paths_copy(const MvSymbolPaths *self)
{
    MvSymbolPaths *copy = g_new(MvSymbolPaths, 1);
    *copy = (MvSymbolPaths){
        .sysroot = g_strdup(self->sysroot),
        .debug_dirs = copy_list(self->debug_dirs),
        .source_maps = copy_list(self->source_maps),
        .vmlinux = g_strdup(self->vmlinux),
        .capture_folder = g_strdup(self->capture_folder),
        .forbids_fetching = self->forbids_fetching,
    };
    return copy;
}

void mv_symbol_paths_free(MvSymbolPaths *self)
{
    g_free((char *)self->sysroot);
    g_strfreev((GStrv)self->debug_dirs);
    g_strfreev((GStrv)self->source_maps);
    g_free((char *)self->vmlinux);
    g_free((char *)self->capture_folder);
    g_free(self);
}
