/* Drives the symbolizer for the tests and the benchmark. Reads hexadecimal addresses, one a line.
 * Prints the warning or an empty line, and then for each address a line of tab-separated
 * function, file and line for each location. */
#include "viewer/symbols/symbolizer.h"

#include <stdio.h>
#include <stdlib.h>

static char *sysroot, *path, *arch, *build_id, *fingerprint;
static GStrv debug_dirs, source_maps, segments;
static gboolean are_return_addresses, shows_starts, finds_sources;
static int thread_count = 1;

static const GOptionEntry options[] = {
    { "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &sysroot, NULL, NULL },
    { "debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs, NULL, NULL },
    { "path", 0, 0, G_OPTION_ARG_FILENAME, &path, NULL, NULL },
    { "arch", 0, 0, G_OPTION_ARG_STRING, &arch, NULL, NULL },
    { "build-id", 0, 0, G_OPTION_ARG_STRING, &build_id, NULL, "HEX" },
    { "fingerprint", 0, 0, G_OPTION_ARG_STRING, &fingerprint, NULL, "DECIMAL" },
    { "segment", 0, 0, G_OPTION_ARG_STRING_ARRAY, &segments, NULL, "ADDRESS,OFFSET,BYTES,FLAGS" },
    { "return", 0, 0, G_OPTION_ARG_NONE, &are_return_addresses, NULL, NULL },
    { "starts", 0, 0, G_OPTION_ARG_NONE, &shows_starts, "A line is an unnamed function's start",
      NULL },
    { "sources", 0, 0, G_OPTION_ARG_NONE, &finds_sources, "A file is the desktop's copy", NULL },
    { "source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_maps, NULL, NULL },
    { "threads", 0, 0, G_OPTION_ARG_INT, &thread_count, "Each prints every address", NULL },
    { 0 },
};

static MvSymbolizer *symbolizer;
static MvModuleInfo *module_info;
static MvModuleSymbols *module;
static GArray *addresses;

static MvModuleInfo *describe_module(void)
{
    g_autoptr(GByteArray) id = g_byte_array_new();
    for (const char *hex = build_id; hex && hex[0] && hex[1]; hex += 2) {
        guint8 byte = g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]);
        g_byte_array_append(id, &byte, 1);
    }
    guint count = segments ? g_strv_length(segments) : 0;
    g_autofree MvModuleSegment *loads = g_new0(MvModuleSegment, count);
    for (guint i = 0; i < count; i++) {
        char *rest = segments[i];
        loads[i].address = strtoull(rest, &rest, 10);
        loads[i].offset = strtoull(rest + 1, &rest, 10);
        loads[i].file_bytes = strtoull(rest + 1, &rest, 10);
        loads[i].flags = strtoul(rest + 1, &rest, 10);
    }
    MvModuleInfo info = {
        .path = path,
        .arch = arch,
        .build_id = id->data,
        .build_id_bytes = id->len,
        .has_fingerprint = fingerprint != NULL,
        .fingerprint = fingerprint ? strtoul(fingerprint, NULL, 10) : 0,
        .segments = loads,
        .segment_count = count,
    };
    return mv_module_info_copy(&info);
}

static gpointer resolve_all(G_GNUC_UNUSED gpointer data)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(MvLocation));
    for (guint i = 0; i < addresses->len; i++) {
        g_array_set_size(locations, 0);
        mv_module_symbols_resolve(module, g_array_index(addresses, guint64, i),
                                  are_return_addresses, locations);
        for (guint j = 0; j < locations->len; j++) {
            const MvLocation *location = &g_array_index(locations, MvLocation, j);
            g_autofree char *source =
                finds_sources && location->file
                    ? mv_symbolizer_find_source(symbolizer, module_info, location->file)
                    : NULL;
            const char *file = finds_sources ? source : location->file;
            g_string_append_printf(text, "%s\t%s\t%u%c",
                                   location->function ? location->function : "", file ? file : "",
                                   shows_starts ? (guint)location->start : location->line,
                                   location->inlined ? '\t' : '\n');
        }
    }
    return g_string_free(text, FALSE);
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, NULL))
        return 2;
    addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        guint64 address = strtoull(line, NULL, 16);
        g_array_append_val(addresses, address);
    }

    MvSymbolPaths paths = { .sysroot = sysroot,
                            .debug_dirs = (const char *const *)debug_dirs,
                            .source_maps = (const char *const *)source_maps };
    symbolizer = mv_symbolizer_new(&paths);
    module_info = describe_module();
    module = mv_symbolizer_load(symbolizer, module_info);
    const char *warning = mv_module_symbols_warning(module);
    printf("%s\n", warning ? warning : "");

    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = 0; i < thread_count; i++)
        g_ptr_array_add(threads, g_thread_new("resolve", resolve_all, NULL));
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *text = g_thread_join(threads->pdata[i]);
        printf("%s", text);
    }
    mv_symbolizer_free(symbolizer);
    mv_module_info_free(module_info);
    return 0;
}
