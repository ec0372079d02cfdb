/* Indexes and queries a stream. An input that starts with the magic is taken as it is. Any other
 * is a series of (kind, size, payload) bytes, which get valid framing so that mutations get deep.
 */
#include "tests/viewer/builder.h"
#include "tests/viewer/exercise.h"
#include "viewer/link/offers.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static void add_framing(Builder *builder, MtCursor input)
{
    while (mt_cursor_left(&input) >= 2) {
        const guint8 *head = mt_cursor_take(&input, 2).next;
        MtCursor payload = mt_cursor_take(&input, MIN(head[1], mt_cursor_left(&input)));
        builder->compresses = head[0] >= 0x80;
        builder_put(builder, MAX(head[0] & 63, 1), NULL, 0);
        g_byte_array_append(builder->payload, payload.next, mt_cursor_left(&payload));
        builder_flush(builder);
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    GArray *offers = mv_offers_parse(data, size);
    if (offers)
        g_array_unref(offers);
    g_autoptr(Builder) builder = builder_new();
    if (size && data[0] != (guint8)MT_STREAM_MAGIC[0]) {
        add_framing(builder, mt_cursor(data, size));
        data = builder->bytes->data;
        size = builder->bytes->len;
    }
    g_autoptr(MvCapture) capture = open_bytes(data, size, &(MvSliceLimits){ 4, size % 3, 4 });
    if (capture)
        exercise_capture(capture);
    return 0;
}
