#include "collector/attach/borrowed-thread.h"

#include "collector/base/procfs.h"
#include "collector/pause/deadline.h"
#include "common/kernel.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    STEP_LIMIT_US = 2000000,
    POLL_NS = 500000,
    SIGNAL_SET_BYTES = _NSIG / 8,
    STUB_ALIGNMENT = 16,
    MAX_SIGNALS = 32,
};

typedef struct {
    union {
        uint8_t all_signals[SIGNAL_SET_BYTES];
        uint32_t stack_arguments[MT_FRAME_UNBLOCK_AT / sizeof(uint32_t)];
    };
    MtFrameWord unblock[6];
    uint8_t mask[16];
    MtFrameWord registers[MT_FRAME_REGISTER_COUNT + 1];
} Frame;

_Static_assert(sizeof(Frame) == MT_FRAME_BYTES && offsetof(Frame, mask) == MT_FRAME_MASK_AT,
               "the stub reads it");

static size_t stub_room_bytes(void)
{
    return ((uintptr_t)mt_stub_end - (uintptr_t)mt_stub_start + STUB_ALIGNMENT - 1) &
           -(uintptr_t)STUB_ALIGNMENT;
}

static void add_places(const MtElfHeaders *elf, uintptr_t bias, MtStubPlaces *out)
{
    const uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
    const MtElfTable table = mt_elf_headers_table(elf);
    Elf64_Phdr load, following;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_LOAD, &next, &load);) {
        uintptr_t end = (uintptr_t)(load.p_vaddr + load.p_memsz);
        uintptr_t page_end = (end + page_mask) & ~page_mask;
        if ((load.p_flags & (PF_X | PF_W)) != PF_X ||
            (mt_elf_next_segment(&table, PT_LOAD, &(unsigned){ next }, &following) &&
             following.p_vaddr < page_end))
            continue;
        for (unsigned i = 1; i <= 2 && i * stub_room_bytes() <= page_end - end; i++) {
            if (out->count < MT_MAX_STUB_PLACES)
                out->addresses[out->count++] = bias + page_end - i * stub_room_bytes();
        }
    }
}

/* From the end, because libc and the loader are near the code in which a thread waits. */
bool mt_stub_places_find(MtTarget *target, MtStubPlaces *out)
{
    out->count = 0;
    for (uint32_t i = target->lasting_count; i-- > 0;) {
        const MtTargetFile *file = &target->files.items[i];
        MtElfHeaders elf;
        if (target->paths.items[file->path] == '/' &&
            mt_target_read_headers(target, file->header, &elf))
            add_places(&elf, file->dynamic.bias, out);
    }
    return out->count ||
           mt_target_fail(target, "none of its files has room for a few instructions");
}

static pid_t tid_of(const MtBorrowedThread *thread)
{
    return (pid_t)thread->tracee->tid;
}

/* Lets the thread run until its next stop. It gets this signal in place of any that it stopped for.
 */
static MtStop advance(MtBorrowedThread *thread, long request, int signal_number, siginfo_t *info)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGCHLD);
    uint64_t limit_us = mt_deadline_now_us() + STEP_LIMIT_US;
    thread->is_lost =
        thread->is_lost || mt_ptrace(request, tid_of(thread), 0, (void *)(intptr_t)signal_number);
    while (!thread->is_lost) {
        bool is_quiet = sigtimedwait(&stops, NULL, &(struct timespec){ .tv_nsec = POLL_NS }) < 0;
        MtStop stop = mt_tracee_find_stop(thread->tracee, info);
        if (stop != MT_STOP_NONE)
            return stop;
        thread->is_lost = is_quiet && (mt_deadline_now_us() > limit_us ||
                                       !mt_procfs_is_alive(thread->tracee->tid));
    }
    thread->tracee->state = MT_TRACEE_GONE;
    return MT_STOP_NONE;
}

/* Leads it to a stop like the one that it was borrowed in, before it runs any of its code. */
static bool stop_again(MtBorrowedThread *thread, int signal_number)
{
    siginfo_t info;
    mt_ptrace(MT_TRACE_INTERRUPT, tid_of(thread), 0, NULL);
    return advance(thread, MT_TRACE_CONTINUE, signal_number, &info) != MT_STOP_NONE;
}

static bool is_fault(const siginfo_t *info)
{
    int number = info->si_signo;
    return info->si_code > 0 &&
           (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGSYS);
}

/* Runs to the start or the end of a call. Returns 0, -EAGAIN with the thread stopped for a signal
 * of the program's, -EFAULT if it may not run the stub, or -ESRCH if it is lost. */
static int run_to_call(MtBorrowedThread *thread)
{
    for (;;) {
        siginfo_t info;
        MtStop stop = advance(thread, MT_TRACE_TO_NEXT_CALL, 0, &info);
        if (stop == MT_STOP_NONE || stop == MT_STOP_AT_CALL)
            return stop == MT_STOP_NONE ? -ESRCH : 0;
        if (stop == MT_STOP_FOR_SIGNAL && is_fault(&info))
            return -EFAULT;
        if (stop == MT_STOP_FOR_SIGNAL && !thread->has_blocked_signals)
            return -EAGAIN;
        /* Only SIGSTOP cannot be blocked. A stop without a signal reports a SIGCONT. */
        thread->owes_stop = stop == MT_STOP_FOR_SIGNAL;
    }
}

long mt_thread_call(MtBorrowedThread *thread, long number, const long arguments[MT_CALL_ARGUMENTS])
{
#if defined(__mips__) && !defined(__mips64)
    mt_memory_write(&thread->target->memory, thread->frame + offsetof(Frame, stack_arguments[4]),
                    &arguments[4], 2 * sizeof *arguments);
#endif
    MtMachine machine = thread->original;
    mt_machine_set_call(&machine, thread->stub, thread->frame, number, arguments);
    if (thread->is_lost || !mt_machine_write(tid_of(thread), &machine))
        return -ESRCH;
    int error = run_to_call(thread);
    if (error || (error = run_to_call(thread)))
        return error;
    return mt_machine_read(tid_of(thread), &machine) ? mt_machine_result(&machine) : -ESRCH;
}

/* An ARM kernel has hidden how an interrupted call goes on, and will have forgotten it. So the call
 * is entered and interrupted once more. Returns as run_to_call() does. */
static int ask_how_call_goes_on(MtBorrowedThread *thread, long *interrupted_with)
{
    int error = run_to_call(thread);
    if (error)
        return error;
    mt_ptrace(MT_TRACE_INTERRUPT, tid_of(thread), 0, NULL);
    MtMachine machine;
    if (run_to_call(thread) || !mt_machine_read(tid_of(thread), &machine) ||
        !stop_again(thread, 0) || !mt_machine_read(tid_of(thread), &thread->original))
        return -ESRCH;
    *interrupted_with = mt_machine_result(&machine);
    return 0;
}

static uint64_t find_restarting_signals(MtBorrowedThread *thread)
{
    uint64_t signals = 0;
    for (long number = 1; number <= 64; number++) {
        /* The frame has room for ARM's struct sigaction, whose second word is the flags. */
        unsigned long action[2] = { 0 };
        if (thread->tracee->before.caught_signals >> (number - 1) & 1 &&
            mt_thread_call(
                thread, SYS_rt_sigaction,
                (const long[]){ number, 0, (long)thread->frame, SIGNAL_SET_BYTES, 0, 0 }) == 0)
            mt_memory_read(&thread->target->memory, thread->frame, action, sizeof action);
        signals |= (uint64_t) !!(action[1] & SA_RESTART) << (number - 1);
    }
    return signals;
}

/* It is then for the keeper to fail the call if a handler runs before it is entered again. */
static void hand_call_to_keeper(MtBorrowedThread *thread, long interrupted_with,
                                unsigned call_bytes)
{
    if (interrupted_with != MT_RESTART_IF_ASKED && interrupted_with != MT_RESTART_UNLESS_HANDLED &&
        interrupted_with != MT_RESTART_WHERE_IT_WAS)
        return;
    MtTracee *tracee = thread->tracee;
    tracee->is_restarted = true;
    tracee->call = (MtCall){ .tid = tid_of(thread),
                             .arguments = { (unsigned long)mt_machine_result(&thread->original) },
                             .pc = mt_machine_pc(&thread->original) + call_bytes };
    tracee->wait = (MtWait){ .tid = tracee->tid, .ends_us = MT_WAIT_ENDLESS };
    if (interrupted_with == MT_RESTART_IF_ASKED)
        tracee->restarting_signals = find_restarting_signals(thread);
}

/* A stub that a dead keeper has left may still be in use, so such a place is the last choice. */
static bool place_stub(MtBorrowedThread *thread, const MtMachine *going_on,
                       const MtStubPlaces *places)
{
    const MtMemory *memory = &thread->target->memory;
    for (unsigned i = 0; i < 2 * places->count; i++) {
        uint8_t code[MT_MAX_STUB_BYTES];
        thread->stub = places->addresses[i % places->count];
        size_t size = thread->stub_bytes = mt_machine_make_stub(going_on, thread->stub, code);
        if (size && mt_memory_read(memory, thread->stub, thread->covered, size) &&
            (i >= places->count || memcmp(thread->covered, code, size / 2) != 0))
            return mt_memory_write(memory, thread->stub, code, size);
    }
    return false;
}

static bool write_frame(MtBorrowedThread *thread, const MtMachine *going_on)
{
    thread->frame = mt_machine_sp(going_on) - MT_RED_ZONE_BYTES - sizeof(Frame);
    Frame frame = { .unblock = { SYS_rt_sigprocmask, SIG_SETMASK,
                                 (long)(thread->frame + offsetof(Frame, mask)), 0,
                                 SIGNAL_SET_BYTES } };
    memset(frame.all_signals, 0xff, sizeof frame.all_signals);
    mt_machine_save(going_on, frame.registers);
    return mt_memory_write(&thread->target->memory, thread->frame, &frame, sizeof frame);
}

static long set_mask(MtBorrowedThread *thread, size_t new_offset, uintptr_t old_address)
{
    return mt_thread_call(thread, SYS_rt_sigprocmask,
                          (const long[]){ SIG_SETMASK, (long)(thread->frame + new_offset),
                                          (long)old_address, SIGNAL_SET_BYTES, 0, 0 });
}

/* The thread must be in a stop that is not at a call. */
static void restore(MtBorrowedThread *thread)
{
    if (!thread->is_lost && mt_machine_write(tid_of(thread), &thread->original))
        mt_memory_write(&thread->target->memory, thread->stub, thread->covered, thread->stub_bytes);
    if (thread->owes_stop)
        kill((pid_t)thread->target->pid, SIGSTOP);
}

/* Returns -EBUSY if it has left the thread alone, so that another can be tried. */
static int try_to_borrow(MtBorrowedThread *thread, const MtStubPlaces *places, bool has_slept)
{
    pid_t tid = tid_of(thread);
    if (!mt_machine_read(tid, &thread->original) ||
        !mt_machine_can_be_restored(tid, &thread->original) ||
        !mt_tracee_mark_calls(thread->tracee))
        return -EBUSY;
    long interrupted_with = 0;
    unsigned call_bytes = mt_machine_rewound_call_bytes(tid, &thread->original);
    if (call_bytes && !thread->tracee->is_restarted && has_slept) {
        int error = ask_how_call_goes_on(thread, &interrupted_with);
        if (error)
            return error;
    }
    MtMachine going_on = thread->original;
    mt_machine_rewind(&going_on, interrupted_with);
    if (!write_frame(thread, &going_on) || !place_stub(thread, &going_on, places))
        return -EBUSY;

    long result =
        set_mask(thread, offsetof(Frame, all_signals), thread->frame + offsetof(Frame, mask));
    if (result) {
        if (result != -EAGAIN)
            stop_again(thread, 0);
        restore(thread);
        return (int)result;
    }
    thread->has_blocked_signals = true;
    if (interrupted_with)
        thread->original = going_on;
    hand_call_to_keeper(thread, interrupted_with, call_bytes);
    return 0;
}

/* Under a fast timer, a signal is always waiting. The thread is then borrowed at the start of the
 * handler, where that signal is blocked. */
static int borrow(MtBorrowedThread *thread, const MtStubPlaces *places)
{
    bool has_slept = mt_tracee_has_only_slept(thread->tracee);
    int error = -EAGAIN;
    for (unsigned signals = 0; error == -EAGAIN && signals < MAX_SIGNALS; signals++) {
        siginfo_t info;
        MtStop stop = mt_tracee_find_stop(thread->tracee, &info);
        if (stop == MT_STOP_BY_US) {
            error = try_to_borrow(thread, places, has_slept);
        } else if (stop == MT_STOP_FOR_SIGNAL) {
            has_slept &= !mt_tracee_make_way_for_handler(thread->tracee, info.si_signo);
            stop_again(thread, info.si_signo);
        } else {
            return -EBUSY;
        }
    }
    return error;
}

static bool is_any_in_stub(const MtTracees *tracees, const MtStubPlaces *places)
{
    for (uint32_t i = 0; i < tracees->count; i++) {
        MtMachine machine;
        bool is_read = mt_machine_read((pid_t)tracees->items[i].tid, &machine);
        for (unsigned j = 0; is_read && j < places->count; j++) {
            if (mt_machine_pc(&machine) - places->addresses[j] < stub_room_bytes())
                return true;
        }
    }
    return false;
}

int mt_thread_borrow(MtTarget *target, const MtTracees *tracees, const MtStubPlaces *places,
                     MtBorrowedThread *out)
{
    if (tracees->count && tracees->items[0].is_attached) {
        mt_target_fail(target, "that needs Linux 3.4 or later");
        return -ENOSYS;
    }
    int error = is_any_in_stub(tracees, places) ? -EAGAIN : -EBUSY;
    /* One that was asleep is in a call, where least of its state matters. */
    for (uint32_t i = 0; error == -EBUSY && i < 2 * tracees->count; i++) {
        MtTracee *tracee = &tracees->items[i % tracees->count];
        *out = (MtBorrowedThread){ .target = target, .tracee = tracee };
        if (tracee->state == MT_TRACEE_STOPPED && tracee->before.is_asleep == (i < tracees->count))
            error = borrow(out, places);
    }
    error = error == -EBUSY ? -EAGAIN : error;
    if (error == -EAGAIN)
        mt_target_fail(target, "none of its threads came to a place where it could be borrowed");
    else if (error)
        mt_target_fail(target, "it could not be made to call the kernel: %s", strerror(-error));
    return error;
}

void mt_thread_give_back(MtBorrowedThread *thread)
{
    set_mask(thread, offsetof(Frame, mask), 0);
    stop_again(thread, 0);
    restore(thread);
}
