#include "viewer/link/offers.h"

#include "common/cursor.h"
#include "common/format.h"

enum { MAX_OFFERS = 1 << 18 };

static void clear_offer(gpointer data)
{
    MvOffer *offer = data;
    g_free(offer->name);
    g_free(offer->problem);
}

static char *read_text(MtCursor *input)
{
    MtCursor bytes = mt_cursor_take(input, mt_cursor_varint(input));
    gsize size = MIN(mt_cursor_left(&bytes), MT_MAX_STRING_BYTES);
    return g_utf8_make_valid(size ? (const char *)bytes.next : "", (gssize)size);
}

GArray *mv_offers_parse(const void *payload, gsize size)
{
    g_autoptr(GArray) offers = g_array_new(FALSE, FALSE, sizeof(MvOffer));
    g_array_set_clear_func(offers, clear_offer);
    for (MtCursor input = mt_cursor(size ? payload : "", size); mt_cursor_left(&input);) {
        MvOffer offer = { .kind = mt_cursor_varint(&input) };
        offer.name = read_text(&input);
        offer.problem = read_text(&input);
        g_array_append_val(offers, offer);
        if (input.failed || offers->len > MAX_OFFERS)
            return NULL;
    }
    return g_steal_pointer(&offers);
}
