#include "collector/attach/attach.h"

#include "collector/attach/operation.h"
#include "collector/attach/sandbox.h"
#include "collector/base/autoclose.h"
#include "collector/base/doorbell.h"
#include "collector/base/procfs.h"
#include "collector/ingest/orphans.h"
#include "common/text.h"

#include <errno.h>

enum { USUAL_PAUSE_MS = 2000, MAX_COPIES = 8 };

/* If no thread can be borrowed safely, the ring stays mapped, and is only stalled. */
static int take_hooks_out(void *context, const MtTracees *tracees)
{
    MtOperation *operation = context;
    MtTarget *target = &operation->target;
    MtBorrowedThread thread;
    int error = mt_sandbox_allows_shim(target, tracees)
                    ? mt_thread_borrow(target, tracees, &operation->places, &thread)
                    : -EPERM;
    if (error == -EAGAIN && operation->borrow_tries++ < MT_PAUSE_TRIES / 2)
        return error;
    target->problem[0] = '\0';
    bool is_done = mt_word_changes_make(target, &operation->changes, 0) &&
                   mt_copy_silence(&operation->copy, target, error ? NULL : &thread);
    if (!error)
        mt_thread_give_back(&thread);
    return is_done ? 0 : -EIO;
}

/* Returns 1, 0 if the operation's copy was not attached, or -1 after a failure. */
static int detach_copy(MtOperation *operation)
{
    if (!mt_redirections_plan(&operation->target, &operation->copy.redirections,
                              MT_TO_REAL_FUNCTIONS, &operation->changes))
        return -1;
    if (!operation->changes.count && operation->copy.attachment.state == MT_ATTACHMENT_DETACHED)
        return 0;
    operation->borrow_tries = 0;
    if (!mt_operation_pause(operation, take_hooks_out))
        return -1;
    mt_operation_resume(operation);
    return mt_operation_settle(operation, MT_TO_REAL_FUNCTIONS) ? 1 : -1;
}

/* Detaches every copy. Returns how many were attached, or -1 after a failure. `*reusable` gets the
 * address of one that has this identity. */
static int detach_all(MtOperation *operation, uint64_t identity, uintptr_t *reusable)
{
    MtTarget *target = &operation->target;
    uintptr_t bases[MAX_COPIES];
    unsigned count = 0;
    for (uint32_t i = 0; i < target->bare_code.count && count < MAX_COPIES; i++) {
        if (mt_shim_is_at(target, target->bare_code.items[i], &operation->copy.parts))
            bases[count++] = target->bare_code.items[i];
    }
    int attached_count = 0;
    for (unsigned i = 0; i < count; i++) {
        int result = mt_copy_read(target, bases[i], &operation->copy) ? detach_copy(operation) : -1;
        if (result < 0)
            return -1;
        attached_count += result;
        const MtAttachment *attachment = &operation->copy.attachment;
        if (attachment->identity == identity && attachment->state == MT_ATTACHMENT_DETACHED)
            *reusable = bases[i];
    }
    operation->has_most_copies = count == MAX_COPIES;
    return attached_count;
}

static bool is_preloaded(const MtTarget *target)
{
    return mt_target_find(target, "memtrace_shim_mark", &(ElfW(Sym)){ 0 });
}

bool mt_detach(uint32_t pid, MtAttachOutcome *outcome)
{
    MtOperation *operation = mt_operation_begin(pid, USUAL_PAUSE_MS, outcome);
    if (!operation)
        return false;
    int count = detach_all(operation, 0, &(uintptr_t){ 0 });
    if (!count)
        mt_target_fail(&operation->target, is_preloaded(&operation->target)
                                               ? "it was started with the shim, which stays in use"
                                               : "it is not attached");
    mt_operation_end(operation);
    return count > 0;
}

static bool can_be_traced(MtTarget *target)
{
    ElfW(Sym) symbol;
    uint32_t collector = mt_orphans_find_collector(target->pid, &(MtSession){ 0 });
    if (collector)
        return mt_target_fail(target, "the collector with pid %u traces it already", collector);
    if (is_preloaded(target))
        return mt_target_fail(target, "it was started with the shim, so a second one cannot be "
                                      "added; memtraced status and inspect tell more");
    /* These came with musl 1.1.20 and glibc 2.17. */
    return mt_target_find(target, "__dls2b", &symbol) ||
           (mt_target_find(target, "gnu_get_libc_version", &symbol) &&
            mt_target_find(target, "secure_getenv", &symbol)) ||
           mt_target_fail(target, "attaching needs glibc 2.17, musl 1.1.24 or later");
}

/* Finds a copy to use again, or chooses the redirections for a new one. */
static bool choose_copy(MtOperation *operation)
{
    MtTarget *target = &operation->target;
    const MtSettings *settings = operation->order->settings;
    uint64_t identity = mt_hash_bytes(operation->shim.hash, settings, sizeof *settings);
    uintptr_t reusable = 0;
    if (detach_all(operation, identity, &reusable) < 0)
        return false;
    if (reusable)
        return mt_copy_read(target, reusable, &operation->copy);
    if (operation->has_most_copies)
        return mt_target_fail(target,
                              "it has been attached with %d different settings; use one of "
                              "those again",
                              MAX_COPIES);
    memset(&operation->copy, 0, sizeof operation->copy);
    operation->copy.attachment.identity = identity;
    const MtShimParts parts = mt_shim_file_parts(&operation->shim);
    return mt_redirections_choose(target, &operation->shim.dynamic, &parts,
                                  &operation->copy.redirections);
}

static void describe(MtOperation *operation)
{
    MtGreeting *greeting = &operation->greeting;
    const MtTarget *target = &operation->target;
    mt_settings_start_greeting(operation->order->settings, greeting);
    greeting->flags |= MT_JOIN_ATTACHED;
    greeting->token = operation->order->session.token;
    mt_procfs_describe(target->pid, greeting);
    /* Started as `ld.so program`, the kernel knows only the loader. */
    mt_text_copy(greeting->executable, sizeof greeting->executable,
                 &target->paths.items[target->files.items[0].path]);
}

static int put_hooks_in(void *context, const MtTracees *tracees)
{
    MtOperation *operation = context;
    MtTarget *target = &operation->target;
    MtShimCopy *copy = &operation->copy;
    if (!mt_sandbox_allows_shim(target, tracees))
        return -EPERM;
    MtBorrowedThread thread;
    int error = mt_thread_borrow(target, tracees, &operation->places, &thread);
    if (error)
        return error;
    bool is_new = !copy->base;
    bool is_loaded =
        !is_new || mt_copy_load(copy, &thread, &operation->shim, operation->order->settings);
    copy->attachment.session = operation->order->session;
    copy->attachment.welcome_flags = operation->order->welcome_flags;
    operation->greeting.landmarks = (uintptr_t)copy->parts.landmarks;
    operation->has_touched = is_loaded;
    bool is_offered =
        is_loaded && mt_copy_offer(copy, &thread, &operation->greeting, operation->fds);
    mt_thread_give_back(&thread);
    return is_offered && mt_word_changes_make(target, &operation->changes, is_new ? copy->base : 0)
               ? 0
               : -EIO;
}

/* The process gets its record only once it has its ring, so a refusal leaves none. */
static MtProcess *hook_and_register(MtOperation *operation, MtRegistry *registry)
{
    MtTarget *target = &operation->target;
    MtSharedMemory ring;
    int error = mt_registry_make_ring(registry, &operation->greeting, target->pid, &ring);
    if (error) {
        mt_target_fail(target, "the collector has no room for it: %s", strerror(-error));
        return NULL;
    }
    mt_autoclose int ring_fd = ring.locked_fd;
    operation->fds[0] = ring_fd;
    operation->fds[1] = mt_doorbell_fd();
    if (!mt_operation_pause(operation, put_hooks_in)) {
        mt_registry_drop_ring(&operation->greeting, &ring);
        return NULL;
    }
    MtProcess *process = mt_registry_admit(registry, &operation->greeting, target->pid, &ring);
    if (process)
        mt_memory_write(&target->memory, (uintptr_t)&operation->copy.parts.attachment->serial,
                        &process->serial, sizeof process->serial);
    else
        mt_target_fail(target, "the collector has no room for it");
    mt_operation_resume(operation);
    return process;
}

static MtProcess *attach(MtOperation *operation, MtRegistry *registry)
{
    MtTarget *target = &operation->target;
    if (!can_be_traced(target) ||
        !mt_shim_file_open(&operation->shim, operation->order->shim_path, target) ||
        !choose_copy(operation) ||
        !mt_redirections_plan(target, &operation->copy.redirections, MT_TO_HOOKS,
                              &operation->changes))
        return NULL;
    describe(operation);
    MtProcess *process = hook_and_register(operation, registry);
    /* A slot that was missed would hide some calls. */
    if (process && !mt_operation_settle(operation, MT_TO_HOOKS))
        process->flags |= MT_PROCESS_FLAG_UNSEEN_BLOCKS;
    if (!process && operation->has_touched) {
        char problem[sizeof target->problem];
        memcpy(problem, target->problem, sizeof problem);
        operation->copy.attachment.state = MT_ATTACHMENT_OFFERED;
        mt_memory_forget(&target->memory);
        detach_copy(operation);
        memcpy(target->problem, problem, sizeof problem);
    }
    return process;
}

MtProcess *mt_attach(MtRegistry *registry, const MtAttachOrder *order, MtAttachOutcome *outcome)
{
    unsigned limit_ms = order->settings->pause_limit_ms;
    MtOperation *operation =
        mt_operation_begin(order->pid, limit_ms ? limit_ms : USUAL_PAUSE_MS, outcome);
    if (!operation)
        return NULL;
    operation->order = order;
    MtProcess *process = attach(operation, registry);
    mt_operation_end(operation);
    return process;
}
