#include "preload/stack/depth.h"

#include "preload/base/system.h"
#include "preload/stack/bounds.h"

/* Any program uses this much, so it is not worth a site. */
enum { USUAL_BYTES = 32 << 10 };

static size_t booked_bytes = USUAL_BYTES; /* Only the main thread uses it. */

uint32_t mt_depth_note(const MtThread *thread, uintptr_t sp, uint32_t node)
{
    uintptr_t top = mt_bounds_main_top() & -mt_page_bytes;
    uintptr_t page = sp & -mt_page_bytes;
    if (page >= top || top - page <= booked_bytes)
        return node;
    MtBounds bounds;
    mt_bounds_find(sp, &bounds);
    if (bounds.is_own &&
        mt_send(MT_MESSAGE_DEEPER, thread->slot, node, 0, page, top - page - booked_bytes))
        booked_bytes = top - page;
    return node;
}
