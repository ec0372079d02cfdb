#include "viewer/base/text-file.h"

#include "viewer/base/files.h"
#include "viewer/base/text.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_BYTES = 1 << 20 };

static char *refuse(const char *format, const char *path, GError **error)
{
    g_autofree char *name = mv_make_printable(path);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, format, name);
    return NULL;
}

char *mv_text_file_decode(const char *bytes, gsize size, const char *path, GError **error)
{
    if (size > MAX_BYTES)
        return refuse(_("“%s” is too large: a text file may have at most 1 MiB"), path, error);
    /* Text in UTF-16 starts with a byte order mark or with an ASCII character, so it has a byte
     * there that text in UTF-8 never has. The converter reads the mark, but has to be told about
     * big-endian text that lacks one. */
    g_autofree char *converted = NULL;
    if (size >= 2 && (!bytes[0] || !bytes[1] || (guchar)bytes[0] >= 0xfe)) {
        converted = g_convert(bytes, (gssize)size, "UTF-8", *bytes ? "UTF-16" : "UTF-16BE", NULL,
                              &size, NULL);
        bytes = converted;
    }
    if (!bytes || memchr(bytes, 0, size))
        return refuse(_("“%s” is not UTF-8 or UTF-16 text"), path, error);
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

char *mv_text_file_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autofree char *bytes = g_malloc(MAX_BYTES + 1);
    gsize size = file ? fread(bytes, 1, MAX_BYTES + 1, file) : 0;
    gboolean is_read = file && !ferror(file);
    if (!is_read)
        mv_set_file_error(error, _("Could not read “%s”: %s"), path);
    if (file)
        fclose(file);
    return is_read ? mv_text_file_decode(bytes, size, path, error) : NULL;
}
