#include "viewer/export/pack.h"

#include "viewer/base/files.h"
#include "viewer/capture/names-writer.h"

#include <glib/gi18n.h>

static void add_data(GArray *addresses, guint32 module, guint64 address)
{
    if (module)
        g_array_append_val(addresses, ((MvCodeAddress){ .address = address, .module = module }));
}

/* The variables and vtables that holders are named after. */
static void add_holders(GArray *addresses, const MvFindings *findings)
{
    for (guint i = 0; findings && i < findings->scans->len; i++) {
        const MvHolderRows *rows = &((const MvScan *)findings->scans->pdata[i])->holders;
        for (guint j = 0; j < rows->steps->len; j++) {
            const MvStepRow *step = &g_array_index(rows->steps, MvStepRow, j);
            add_data(addresses, step->module, step->place);
            add_data(addresses, step->span ? step->module : 0, step->place + step->span);
        }
        for (guint j = 0; j < rows->examples->len; j++) {
            const MvExampleRow *example = &g_array_index(rows->examples, MvExampleRow, j);
            add_data(addresses, example->module, example->vtable);
        }
    }
}

static GArray *list_addresses(const MvCapture *capture)
{
    const MvNodes *nodes = capture->nodes;
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(MvCodeAddress));
    for (guint32 id = 1; id < nodes->count; id++) {
        const MvNode *node = mv_nodes_get(nodes, id);
        MvCodeAddress address = { node->address, node->module,
                                  node->how != MT_HOW_INTERRUPTED && node->how != MT_HOW_GROUP };
        if (node->module && node->how != MT_HOW_MARKER)
            g_array_append_val(addresses, address);
    }
    for (guint i = 0; i < capture->processes->len; i++)
        add_holders(addresses, ((const MvProcess *)capture->processes->pdata[i])->findings);
    g_array_sort(addresses, mv_code_address_compare);
    return addresses;
}

static void write_address(MvNamesWriter *writer, MvResolver *resolver, const MvCodeAddress *at)
{
    MvFrames frames =
        mv_resolver_frames_at(resolver, at->module, at->address, at->is_return_address);
    g_autofree MvLocation *locations = g_new(MvLocation, frames.count);
    for (guint i = 0; i < frames.count; i++) {
        const MvFrame *frame = &frames.frames[i];
        locations[i] = (MvLocation){ frame->has_symbol ? frame->name : NULL, frame->file,
                                     frame->line, frame->is_inlined, frame->unnamed_start };
    }
    mv_names_writer_add(writer, at->address, at->is_return_address, locations, frames.count);
}

static gboolean write_names(int fd, MvCapture *capture, MvResolver *resolver)
{
    g_autoptr(GArray) addresses = list_addresses(capture);
    g_autoptr(GPtrArray) modules = mv_resolver_list_modules(resolver);
    MvNamesWriter *writer = mv_names_writer_new(fd);
    for (guint i = 0; i < addresses->len; i++) {
        const MvCodeAddress *at = &g_array_index(addresses, MvCodeAddress, i);
        const MvModuleStatus *module = modules->pdata[at->module - 1];
        if (i == 0 || at[-1].module != at->module)
            mv_names_writer_begin_module(writer, module->id, module->level, module->warning);
        if (i == 0 || mv_code_address_compare(at - 1, at) != 0)
            write_address(writer, resolver, at);
    }
    return mv_names_writer_finish(writer);
}

gboolean mv_pack(MvCapture *capture, MvResolver *resolver, const char *path, GError **error)
{
    g_auto(MvAtomicFile) atomic_file = { 0 };
    if (!mv_atomic_file_open(&atomic_file, path, error))
        return FALSE;
    int from_fd = mv_chunk_reader_fd(capture->reader);
    g_autoptr(MvPackedNames) earlier = mv_packed_names_read(from_fd);
    guint64 start = mv_packed_names_end(earlier);
    guint64 end = mv_capture_is_being_written(capture) ? capture->offset
                                                       : mv_chunk_reader_size(capture->reader);
    if (!mv_copy_range(from_fd, 0, MT_STREAM_HEADER_BYTES, atomic_file.fd) ||
        !write_names(atomic_file.fd, capture, resolver) ||
        !mv_copy_range(from_fd, start, MAX(end, start) - start, atomic_file.fd))
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return mv_atomic_file_commit(&atomic_file, error);
}
