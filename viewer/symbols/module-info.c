#include "viewer/symbols/module-info.h"

#include "viewer/symbols/identity.h"

MvModuleInfo *mv_module_info_copy(const MvModuleInfo *self)
{
    gsize segments_bytes = self->segment_count * sizeof *self->segments;
    MvModuleInfo *copy = g_malloc(sizeof *copy + segments_bytes + self->build_id_bytes);
    guint8 *tail = (guint8 *)(copy + 1);
    *copy = *self;
    copy->path = g_strdup(self->path ? self->path : "");
    copy->arch = g_strdup(self->arch ? self->arch : "");
    if (segments_bytes)
        copy->segments = memcpy(tail, self->segments, segments_bytes);
    if (self->build_id_bytes)
        copy->build_id = memcpy(tail + segments_bytes, self->build_id, self->build_id_bytes);
    return copy;
}

void mv_module_info_free(MvModuleInfo *self)
{
    g_free((char *)self->path);
    g_free((char *)self->arch);
    g_free(self);
}

char *mv_module_info_dup_key(const MvModuleInfo *self)
{
    if (!self->build_id_bytes && !self->has_fingerprint)
        return NULL;
    g_autofree char *id = mv_build_id_to_hex(self->build_id, self->build_id_bytes);
    g_autofree char *layout = mv_identity_module_layout(self);
    g_autofree char *all =
        g_strdup_printf("%s %u %s %s", id, *id ? 0 : self->fingerprint, layout, self->arch);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}
