#include "collector/attach/copy.h"

#include "collector/attach/passing.h"
#include "common/kernel.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHIM_PATH "[memtrace]"

enum { PRIVATE_ZEROS = -1 };

static bool has_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* At `fixed` unless that is 0. */
static long map(MtBorrowedThread *thread, uintptr_t fixed, size_t size, int access, int fd)
{
    int flags = fd == PRIVATE_ZEROS ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    return mt_thread_call(
        thread, MT_SYS_MAP,
        (const long[]){ (long)fixed, (long)size, access, flags | (fixed ? MAP_FIXED : 0), fd, 0 });
}

static bool put(const MtTarget *target, const volatile void *place, const void *data, size_t size)
{
    return mt_memory_write(&target->memory, (uintptr_t)place, data, size);
}

static bool get(const MtTarget *target, const volatile void *place, void *out, size_t size)
{
    return mt_memory_read(&target->memory, (uintptr_t)place, out, size);
}

static bool fail_to_write(MtTarget *target)
{
    return mt_target_fail(target, "its memory could not be written");
}

bool mt_copy_read(MtTarget *target, uintptr_t base, MtShimCopy *out)
{
    out->base = base;
    const MtAttachment *attachment = &out->attachment;
    if (!mt_shim_is_at(target, base, &out->parts) || out->parts.layout != MT_ATTACHMENT_LAYOUT ||
        !get(target, out->parts.attachment, &out->attachment, sizeof *attachment) ||
        attachment->redirection_count > MT_MAX_REDIRECTIONS ||
        !get(target, attachment->redirections, out->redirections.items,
             attachment->redirection_count * sizeof(MtRedirection)))
        return mt_target_fail(target, "another version of memtrace has been attached to it");
    out->redirections.count = (uint32_t)attachment->redirection_count;
    out->redirections.finish = attachment->finish;
    return true;
}

static bool put_file(MtShimCopy *copy, const MtTarget *target, uintptr_t header, uintptr_t bias,
                     uintptr_t path)
{
    ElfW(Ehdr) elf;
    if (!header || !mt_memory_read(&target->memory, header, &elf, sizeof elf))
        return false;
    const MtAttachedFile file = { bias, path, header + elf.e_phoff, elf.e_phnum };
    return put(target, &copy->attachment.files[copy->attachment.file_count++], &file, sizeof file);
}

/* The shim comes second, as if it had been preloaded. */
static bool put_files(MtShimCopy *copy, const MtTarget *target, uintptr_t paths)
{
    uintptr_t shim_path = paths + target->paths.count;
    bool is_put =
        mt_memory_write(&target->memory, paths, target->paths.items, target->paths.count) &&
        mt_memory_write(&target->memory, shim_path, SHIM_PATH, sizeof SHIM_PATH);
    for (uint32_t i = 0; is_put && i < target->lasting_count; i++) {
        const MtTargetFile *file = &target->files.items[i];
        is_put = put_file(copy, target, file->header, file->dynamic.bias, paths + file->path) &&
                 (i || put_file(copy, target, copy->base, copy->base, shim_path));
    }
    return is_put;
}

/* After the shim's data come the doorbell's page, room for the arguments of calls, and these. */
typedef struct {
    size_t redirections;
    size_t files;
    size_t paths;
    size_t end;
} Tables;

static Tables lay_out_tables(const MtShimCopy *copy, const MtTarget *target, const MtShimFile *shim)
{
    Tables at = { .redirections = shim->total_bytes + (size_t)getpagesize() + MT_SCRATCH_BYTES };
    at.files = at.redirections + copy->redirections.count * sizeof(MtRedirection);
    at.paths = at.files + (target->lasting_count + 1) * sizeof(MtAttachedFile);
    at.end = at.paths + target->paths.count + sizeof SHIM_PATH;
    return at;
}

static bool fill(MtShimCopy *copy, MtTarget *target, MtShimFile *shim, const MtSettings *settings)
{
    const Tables at = lay_out_tables(copy, target, shim);
    if (!mt_shim_file_write(shim, target, copy->base))
        return false;
    copy->parts = mt_shim_file_parts(shim);
    mt_redirections_add_bias(&copy->redirections, copy->base);
    MtAttachment *attachment = &copy->attachment;
    attachment->state = MT_ATTACHMENT_DETACHED;
    attachment->doorbell = (MtDoorbell *)(copy->base + shim->total_bytes);
    attachment->redirections = (MtRedirection *)(copy->base + at.redirections);
    attachment->redirection_count = copy->redirections.count;
    attachment->finish = copy->redirections.finish;
    attachment->files = (MtAttachedFile *)(copy->base + at.files);
    const MtLandmarks landmarks = {
        .self = (uintptr_t)copy->parts.landmarks,
        .own_count = 1,
        .own = { { copy->base, (uint64_t)copy->base + at.end } },
    };
    return (put_files(copy, target, copy->base + at.paths) &&
            put(target, attachment->redirections, copy->redirections.items,
                at.files - at.redirections) &&
            put(target, copy->parts.settings, settings, sizeof *settings) &&
            put(target, copy->parts.landmarks, &landmarks, sizeof landmarks) &&
            put(target, copy->parts.attachment, attachment, sizeof *attachment) &&
            mt_shim_file_sign(shim, target, copy->base)) ||
           fail_to_write(target);
}

/* The code is executable before it is written, so that the kernel minds the processor's caches. No
 * page is ever both writable and executable. */
bool mt_copy_load(MtShimCopy *copy, MtBorrowedThread *thread, MtShimFile *shim,
                  const MtSettings *settings)
{
    MtTarget *target = thread->target;
    size_t bytes = lay_out_tables(copy, target, shim).end;
    long base = map(thread, 0, bytes, PROT_READ | PROT_EXEC, PRIVATE_ZEROS);
    if (has_failed(base))
        return mt_target_fail(target, "it cannot map the shim's code: %s", strerror((int)-base));
    copy->base = (uintptr_t)base;
    long data = map(thread, copy->base + shim->code_bytes, bytes - shim->code_bytes,
                    PROT_READ | PROT_WRITE, PRIVATE_ZEROS);
    if (has_failed(data))
        mt_target_fail(target, "it cannot map the shim's data: %s", strerror((int)-data));
    else if (fill(copy, target, shim, settings))
        return true;
    mt_thread_call(thread, SYS_munmap, (const long[]){ base, (long)bytes, 0, 0, 0, 0 });
    copy->base = 0;
    return false;
}

/* A thread that was stopped in a hook may yet write to the ring that the shim has now, so a new one
 * takes the place of the one before. */
static bool map_shared(MtShimCopy *copy, MtBorrowedThread *thread, MtRing *current,
                       const int fds[2])
{
    MtAttachment *attachment = &copy->attachment;
    MtRing *place = attachment->ring != current ? attachment->ring : attachment->spare_ring;
    long result = map(thread, (uintptr_t)attachment->doorbell, sizeof(MtDoorbell),
                      PROT_READ | PROT_WRITE, fds[1]);
    if (!has_failed(result))
        result = map(thread, (uintptr_t)place, sizeof(MtRing), PROT_READ | PROT_WRITE, fds[0]);
    if (has_failed(result))
        return mt_target_fail(thread->target, "it cannot map a ring: %s", strerror((int)-result));
    if (attachment->ring == current)
        attachment->spare_ring = current;
    attachment->ring = (MtRing *)result;
    return true;
}

bool mt_copy_offer(MtShimCopy *copy, MtBorrowedThread *thread, const MtGreeting *greeting,
                   const int fds[2])
{
    MtTarget *target = thread->target;
    MtAttachment *attachment = &copy->attachment;
    MtRing *current = NULL;
    int its_fds[2];
    uintptr_t scratch = (uintptr_t)attachment->doorbell + (uintptr_t)getpagesize();
    attachment->pid = mt_thread_call(thread, SYS_getpid, (const long[MT_CALL_ARGUMENTS]){ 0 });
    if (attachment->pid < 0 || !get(target, copy->parts.ring, &current, sizeof(void *)))
        return mt_target_fail(target, "it has ended");
    if (!mt_pass_descriptors(thread, scratch, fds, its_fds))
        return false;
    bool is_mapped = map_shared(copy, thread, current, its_fds);
    mt_close_passed(thread, its_fds, 2);
    if (!is_mapped)
        return false;

    attachment->state = MT_ATTACHMENT_OFFERED;
    const uint64_t pid = (uint64_t)attachment->pid;
    /* A hook on its fast path has no barrier, and must never see that there is no ring. */
    return ((current || put(target, copy->parts.ring, &attachment->ring, sizeof(void *))) &&
            put(target, &copy->parts.landmarks->pid, &pid, sizeof pid) &&
            put(target, copy->parts.greeting, greeting, sizeof *greeting) &&
            put(target, copy->parts.attachment, attachment, sizeof *attachment)) ||
           fail_to_write(target);
}

/* Writers give up on a stalled ring at once, and one that waits sees that it has been woken. */
static void silence_ring(const MtTarget *target, MtBorrowedThread *thread, MtRing *ring)
{
    if (!ring)
        return;
    if (thread)
        map(thread, (uintptr_t)ring, sizeof *ring, PROT_READ | PROT_WRITE, PRIVATE_ZEROS);
    const uint32_t set = UINT32_MAX;
    put(target, &ring->stalled, &set, sizeof set);
    put(target, &ring->wakings, &set, sizeof set);
}

bool mt_copy_silence(MtShimCopy *copy, MtTarget *target, MtBorrowedThread *thread)
{
    MtAttachment *attachment = &copy->attachment;
    MtRing *current = NULL;
    const bool *never = &copy->parts.attachment->never;
    if (!get(target, copy->parts.attachment, attachment, sizeof *attachment) ||
        !get(target, copy->parts.ring, &current, sizeof(void *)))
        return mt_target_fail(target, "it has ended");
    silence_ring(target, thread, current);
    if (attachment->ring != current)
        silence_ring(target, thread, attachment->ring);
    if (thread)
        map(thread, (uintptr_t)attachment->doorbell, sizeof(MtDoorbell), PROT_READ | PROT_WRITE,
            PRIVATE_ZEROS);
    /* A thread that is taking up the offer will finish that, and find the ring stalled. */
    if (attachment->state != MT_ATTACHMENT_ACCEPTING)
        attachment->state = MT_ATTACHMENT_DETACHED;
    return (put(target, copy->parts.recording, &never, sizeof never) &&
            put(target, copy->parts.attachment, attachment, sizeof *attachment)) ||
           fail_to_write(target);
}
