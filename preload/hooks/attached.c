/* What only a shim that was put into a running process needs. It has had no constructor, and a hook
 * may not register handlers, since libc can hold the lock for those. So it hooks fork() and the
 * executable's last destructor, which also leaves nothing behind when it is detached. */
#include "preload/base/attachment.h"
#include "preload/base/landmarks.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/hooks/exit.h"
#include "preload/hooks/fork.h"
#include "preload/session/join.h"
#include "preload/session/lifecycle.h"

typedef int FileVisitor(struct dl_phdr_info *info, size_t info_bytes, void *data);

static int list_files(FileVisitor *visit, void *data)
{
    int result = 0;
    for (uintptr_t i = 0; !result && i < mt_attachment.file_count; i++) {
        const MtAttachedFile *file = &mt_attachment.files[i];
        struct dl_phdr_info info = {
            .dlpi_addr = file->bias,
            .dlpi_name = (const char *)file->path,
            .dlpi_phdr = (const void *)file->headers,
            .dlpi_phnum = (uint16_t)file->header_count,
        };
        result = visit(&info, sizeof info, data);
    }
    return result;
}

static pid_t hook_fork(void)
{
    pid_t (*next)(void) = mt_attachment_real(hook_fork);
    mt_fork_before();
    return (pid_t)mt_fork_after(next());
}

/* libc's own call of fork() passes no hook. */
static pid_t hook_forkpty(int *master, char *name, const void *modes, const void *size)
{
    __typeof__(hook_forkpty) *next = mt_attachment_real(hook_forkpty);
    mt_fork_before();
    return (pid_t)mt_fork_after(next(master, name, modes, size));
}

static void hook_finish(void)
{
    ((void (*)(void))mt_attachment.finish.real)();
    if (mt_lifecycle_is_recording())
        mt_exit_begin_late();
}

MT_EXPORTED const MtShimParts memtrace_shim_parts = {
    .layout = MT_ATTACHMENT_LAYOUT,
    .attachment = &mt_attachment,
    .settings = &mt_settings,
    .greeting = &mt_greeting,
    .landmarks = &mt_landmarks,
    .ring = &mt_channel.ring,
    .recording = &mt_recording,
    .list_files = list_files,
    .fork_hook = hook_fork,
    .forkpty_hook = hook_forkpty,
    .finish_hook = hook_finish,
};
