#include "viewer/analysis/frames/own-frame.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/analysis/frames/frame-names.h"

static gboolean ends_like_allocator(const MvFrame *frame)
{
    static const char *const endings[] = { "alloc",  "alloc0",  "allocarray", "memalign",
                                           "strdup", "strndup", "memdup" };
    gsize length = MIN(mv_function_name_length(frame->name), strcspn(frame->name, "("));
    for (gsize i = 0; frame->has_symbol && i < G_N_ELEMENTS(endings); i++) {
        gsize size = strlen(endings[i]);
        if (length >= size && !g_ascii_strncasecmp(frame->name + length - size, endings[i], size))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_allocator(const MvFrame *frame)
{
    return mv_frame_is_wrapper(frame) || ends_like_allocator(frame);
}

static gboolean is_well_known(const char *module)
{
    static const char *const prefixes[] = {
        "libglib-",   "libgobject-", "libgio-",     "libgmodule-", "libgstreamer-", "libgstbase-",
        "libffi.",    "libgcc_s.",   "libpthread",  "libQt",       "libboost_",     "libssl.",
        "libcrypto.", "libz.",       "libdbus-",    "libsystemd.", "libubox.",      "libubus.",
        "libuci.",    "libjson-c.",  "libsqlite3.", "libxml2.",    "libcurl.",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(module, prefixes[i]))
            return TRUE;
    }
    return FALSE;
}

/* On a device, the user's own libraries lie in the same folders as the system's. Those are the ones
 * that the user has lines for, and plug-ins, which have no version in their name. */
static gboolean is_system_library(const MvFrame *frame)
{
    const char *path = frame->module_path ? frame->module_path : "";
    return is_well_known(frame->module) ||
           (!frame->file && strstr(frame->module, ".so.") &&
            (g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib")));
}

gboolean mv_frame_is_foreign(const MvFrame *frame)
{
    return !*frame->module || mv_frame_is_system(frame) || is_system_library(frame) ||
           is_allocator(frame) || (frame->file && strstr(frame->file, "/usr/include/"));
}

/* The program's entry point is in every stack of its main thread, even in those of libraries'
 * constructors. */
static gboolean is_entry_point(const MvStackFrame *frames, guint index)
{
    const char *name = frames[index].frame->name;
    return g_str_equal(name, "_start") || g_str_equal(name, "__start") ||
           (index && g_str_has_prefix(frames[index - 1].frame->name, "__libc_start_main"));
}

gboolean mv_is_own_frame(const GArray *stack, guint index)
{
    const MvStackFrame *frames = (const MvStackFrame *)stack->data;
    return !mv_frame_is_foreign(frames[index].frame) && !is_entry_point(frames, index);
}

guint mv_find_own_index(const MvFrameFilter *frame_filter, const GArray *stack)
{
    const MvStackFrame *frames = (const MvStackFrame *)stack->data;
    for (guint i = 0; i < stack->len; i++) {
        if (mv_is_own_frame(stack, i) &&
            !mv_frame_filter_acts_as_wrapper(frame_filter, frames[i].node))
            return i;
    }
    for (guint i = 0; i < stack->len; i++) {
        const MvFrame *frame = frames[i].frame;
        if (*frame->module && !mv_frame_is_system(frame) && !is_allocator(frame) &&
            !is_entry_point(frames, i))
            return i;
    }
    return 0;
}

const MvFrame *mv_find_own_frame(const MvFrameFilter *frame_filter, guint32 node)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, node);
    return g_array_index(stack, MvStackFrame, mv_find_own_index(frame_filter, stack)).frame;
}
