#include "preload/libunwind.h"

#include "preload/nodes.h"
#include "preload/settings.h"
#include "preload/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

static int (*_Atomic backtrace_function)(void **addresses, int capacity);

static int take_backtrace(void **addresses, int capacity)
{
    int saved_errno = errno;
    mt_local.in_libunwind = true;
    int count = backtrace_function(addresses, capacity);
    mt_local.in_libunwind = false;
    errno = saved_errno;
    return count;
}

bool mt_libunwind_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, "unw_backtrace") : NULL;
    if (!function) {
        dlerror();
        return false;
    }
    backtrace_function = function;

    /* It reads this on first use. Its other methods on ARM crash on code without tables. */
    char **environment = environ;
    char **exidx_only =
        mt_environment_replace(environ, "UNW_ARM_UNWIND_METHOD", "UNW_ARM_UNWIND_METHOD=4");
    environ = exidx_only ? exidx_only : environment;
    void *address;
    take_backtrace(&address, 1);
    environ = environment;
    return true;
}

bool mt_libunwind_is_loaded(void)
{
    return atomic_load_explicit(&backtrace_function, memory_order_relaxed);
}

static const MtFrame *frame_at(const void *address, bool interrupted)
{
    MtRegisters registers = { .pc = (MtAddress)address, .interrupted = interrupted };
    MtFrame *_Atomic *link;
    const MtFrame *frame = mt_frames_search(registers.pc, interrupted, &link);
    return frame ? frame : mt_frames_learn(&registers, &(MtSpan){ 0 });
}

uint32_t mt_libunwind_walk(MtThread *thread)
{
    /* The remembered stack is of no use here, so its memory holds the addresses, then frames. */
    thread->depth = 0;
    void **addresses = (void **)thread->stack;
    int taken = take_backtrace(addresses, (int)mt_settings.max_depth);

    int count = 0;
    const MtFrame *frame = NULL;
    for (; count < taken && (!frame || frame->rule.kind != MT_RULE_ENTRY); count++) {
        frame = frame_at(addresses[count], frame && frame->rule.kind == MT_RULE_SIGNAL);
        if (!frame)
            break;
        addresses[count] = (void *)frame;
    }

    MtMarker end = count == (int)mt_settings.max_depth ? MT_MARKER_TOO_DEEP : MT_MARKER_NO_CALLER;
    uint32_t node =
        mt_node_of_marker(frame && frame->rule.kind == MT_RULE_ENTRY ? MT_MARKER_ENTRY : end);
    while (count-- > 0) {
        frame = addresses[count];
        MtHow how = frame->interrupted ? MT_HOW_INTERRUPTED : MT_HOW_LIBUNWIND;
        uint32_t child = frame->is_ours ? node : mt_nodes_child(node, frame, how, thread->slot);
        if (!child)
            return node | MT_NODE_IS_CUT;
        node = child;
    }
    return node;
}
