/* Reads the names in a packed capture. */
#include "tests/symbols/framing.h"
#include "viewer/base/files.h"
#include "viewer/capture/packed-names.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(GByteArray) stream = g_byte_array_new();
    append_header(stream);
    append_chunks(stream, mt_cursor(data, size));
    int fd = memfd_create("capture", MFD_CLOEXEC);
    g_assert_true(mv_write_all(fd, stream->data, stream->len));
    g_autoptr(MvPackedNames) names = mv_packed_names_read(fd);
    close(fd);

    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(MvLocation));
    for (guint key = 0; key < 64; key++)
        mv_packed_names_find(names, key >> 4, key >> 1 & 7, (key & 1) != 0, locations);
    for (guint i = 0; i < locations->len; i++) {
        const char *function = g_array_index(locations, MvLocation, i).function;
        g_assert_true(!function || g_utf8_validate(function, -1, NULL));
    }
    return 0;
}
