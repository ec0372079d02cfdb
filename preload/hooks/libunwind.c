#include "preload/hooks/libunwind.h"

#include "common/arch/arch.h"
#include "preload/base/imports.h"
#include "preload/base/lookup.h"
#include "preload/base/next.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/session/lifecycle.h"
#include "preload/session/spawn.h"
#include "preload/stack/nodes.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* libunwind tests an address by writing it to a pipe that it keeps open, and so tramples on
 * programs that close and reuse descriptors. It is given this impossible descriptor instead. */
enum { NO_PIPE = INT32_MAX - 7, TRIAL_FRAMES = 8 };

static int (*backtrace_function)(void **addresses, int capacity);
static _Atomic bool is_loaded;

static int open_no_pipe(int fds[2])
{
    fds[0] = fds[1] = NO_PIPE;
    return 0;
}

static ssize_t write_or_test(int fd, const void *data, size_t size)
{
    if (fd != NO_PIPE)
        return mt_next.syscall(SYS_write, fd, data, size);
    errno = EFAULT;
    return mt_is_readable((uintptr_t)data) ? (ssize_t)size : -1;
}

static long syscall_or_test(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_write && (int)a == NO_PIPE)
        return write_or_test(NO_PIPE, (const void *)b, (size_t)c);
    return mt_next.syscall(number, a, b, c, d, e, f);
}

typedef struct {
    MtLoader loader;
    void *handle;
} Library;

static int take_pipe_away(struct dl_phdr_info *info, size_t info_bytes, void *data)
{
    (void)info_bytes;
    const Library *library = data;
    static const struct {
        const char *name;
        const void *replacement;
    } redirections[] = {
        { "pipe", open_no_pipe },
        { "pipe2", open_no_pipe },
        { "write", write_or_test },
        { "syscall", syscall_or_test },
    };
    const MtLoadedElf elf = mt_loaded_elf_from_loader(info);
    if (!mt_loaded_elf_has_code_at(&elf, (uintptr_t)backtrace_function))
        return 0;
    for (size_t i = 0; i < sizeof redirections / sizeof *redirections; i++) {
        const char *name = redirections[i].name;
        mt_imports_redirect(&elf, library->loader.dlsym(library->handle, name),
                            redirections[i].replacement);
        mt_imports_redirect(&elf, mt_lookup(MT_SCOPE_GLOBAL, name), redirections[i].replacement);
    }
    return 1;
}

static int take_backtrace(void **addresses, int capacity)
{
    int saved_errno = errno;
    int count = backtrace_function(addresses, capacity);
    errno = saved_errno;
    return count;
}

static void try_backtrace(void)
{
    mt_lifecycle_stop();
    void *addresses[TRIAL_FRAMES];
    take_backtrace(addresses, TRIAL_FRAMES);
}

bool mt_libunwind_load(void)
{
    Library library;
    const MtLoader *loader = &library.loader;
    if (!mt_lookup_loader(&library.loader))
        return false;
    /* The second flag keeps it from calling a program's own unwinder, where names are the same. */
    library.handle = loader->dlopen("libunwind.so.8", RTLD_NOW | MT_ARCH_RTLD_DEEPBIND);
    backtrace_function = library.handle ? loader->dlsym(library.handle, "unw_backtrace") : NULL;
    if (!backtrace_function) {
        /* The program must not find this failure. The second call makes glibc free its message. */
        if (loader->dlerror && loader->dlerror())
            loader->dlerror();
        return false;
    }
    dl_iterate_phdr(take_pipe_away, &library);

    /* It reads this on first use. Its other methods on ARM crash on code without tables. */
    char **environment = environ;
    char **exidx_only =
        mt_environment_replace(environ, "UNW_ARM_UNWIND_METHOD", "UNW_ARM_UNWIND_METHOD=4");
    environ = exidx_only ? exidx_only : environment;
    /* On MIPS64 it makes unaligned loads, which not every kernel or emulator puts right. */
    is_loaded = mt_spawn_trial(try_backtrace);
    void *address;
    if (is_loaded)
        take_backtrace(&address, 1);
    environ = environment;
    return is_loaded;
}

bool mt_libunwind_is_loaded(void)
{
    /* Pairs with the store above. */
    return atomic_load_explicit(&is_loaded, memory_order_acquire);
}

static const MtFrame *frame_at(const void *address, bool interrupted)
{
    MtRegisters registers = { .pc = MT_ARCH_LIBUNWIND_PC((MtAddress)address),
                              .interrupted = interrupted };
    MtFrame *_Atomic *link;
    const MtFrame *frame = mt_frames_search(registers.pc, interrupted, &link);
    return frame ? frame : mt_frames_learn(&registers, &(MtSpan){ 0 });
}

static MtHow how_of(const MtFrame *frame)
{
    return frame->interrupted ? MT_HOW_INTERRUPTED : MT_HOW_LIBUNWIND;
}

/* `frames` are innermost first. */
static uint32_t intern_inner_frames(void *const *frames, int count, unsigned thread)
{
    int kept = 0;
    for (unsigned left = mt_nodes_inner_frames(); kept < count && left; kept++)
        left -= !((const MtFrame *)frames[kept])->is_ours;
    uint32_t node = mt_node_of_marker(MT_MARKER_TABLE_FULL);
    while (kept-- > 0) {
        const MtFrame *frame = frames[kept];
        if (!frame->is_ours)
            node = mt_nodes_cut_child(node, frame, how_of(frame), thread);
    }
    return node ? node : mt_node_of_marker(MT_MARKER_TABLE_FULL);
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
    for (int i = count; node && i-- > 0;) {
        frame = addresses[i];
        if (!frame->is_ours)
            node = mt_nodes_child(node, frame, how_of(frame), thread->slot);
    }
    return node ? node : intern_inner_frames(addresses, count, thread->slot);
}
