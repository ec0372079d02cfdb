#include "collector/perf/tracee-threads.h"

#include "collector/base/clock.h"
#include "collector/perf/support.h"
#include "common/text.h"

/* An exit can be lost, or be followed by a last sample, so the list must not rely on exits. */
enum { MAX_THREADS = 4096 };

MtPerfThread *mt_perf_thread_find(const MtPerfTracee *tracee, uint32_t tid)
{
    for (uint32_t i = 0; i < tracee->threads.count; i++) {
        if (tracee->threads.items[i].tid == tid)
            return &tracee->threads.items[i];
    }
    return NULL;
}

MtPerfThread *mt_perf_thread_get(MtPerfTracee *tracee, uint32_t tid)
{
    MtPerfThread *thread = mt_perf_thread_find(tracee, tid);
    if (thread)
        return thread;
    if (tracee->threads.count == MAX_THREADS) {
        mt_perf_threads_release(tracee);
        tracee->threads.count = 0;
    }
    if ((thread = mt_array_push(&tracee->threads)))
        *thread = (MtPerfThread){ .tid = tid, .entry = -1 };
    return thread;
}

static void release(MtPerfTracee *tracee, MtPerfThread *thread)
{
    if (thread->owns_entry)
        mt_threads_end(&tracee->process->threads, (uint16_t)thread->entry);
    thread->owns_entry = false;
    thread->entry = -1;
}

bool mt_perf_thread_learn_name(const MtPerfTracee *tracee, MtPerfThread *thread)
{
    return *thread->name ||
           mt_perf_read_text(thread->name, sizeof thread->name, "/proc/%u/task/%u/comm",
                             tracee->pid, thread->tid) > 0;
}

void mt_perf_thread_rename(MtPerfTracee *tracee, uint32_t tid, const char *name)
{
    MtPerfThread *thread = mt_perf_thread_get(tracee, tid);
    if (!thread)
        return;
    mt_text_copy(thread->name, sizeof thread->name, name);
    MtThreadEntry *entry =
        thread->owns_entry ? &tracee->process->threads.items[thread->entry] : NULL;
    /* Once the shim knows a thread, it does the renaming. */
    if (entry && entry->awaits_shim && entry->count == 1) {
        memcpy(entry->name, thread->name, sizeof entry->name);
        mt_process_mark_changed(tracee->process, &entry->epoch);
    }
}

void mt_perf_thread_exit(MtPerfTracee *tracee, uint32_t tid)
{
    MtPerfThread *thread = mt_perf_thread_find(tracee, tid);
    if (!thread || tracee->held.count)
        return;
    release(tracee, thread);
    *thread = tracee->threads.items[--tracee->threads.count];
}

int mt_perf_thread_entry(MtPerfTracee *tracee, uint32_t tid)
{
    MtPerfThread *thread = mt_perf_thread_get(tracee, tid);
    if (!thread || thread->entry >= 0)
        return thread ? thread->entry : -1;
    MtThreads *threads = &tracee->process->threads;
    for (uint32_t i = threads->count; i-- > 0;) {
        if (threads->items[i].tid == tid && threads->items[i].count)
            return thread->entry = (int32_t)i;
    }
    if (!mt_perf_thread_learn_name(tracee, thread))
        mt_text_copy(thread->name, sizeof thread->name,
                     *tracee->name ? tracee->name : tracee->process->identity.name);
    thread->entry = mt_threads_start(threads, tid, thread->name);
    if ((thread->owns_entry = thread->entry >= 0))
        threads->items[thread->entry].awaits_shim = true;
    return thread->entry;
}

void mt_perf_threads_release(MtPerfTracee *tracee)
{
    for (uint32_t i = 0; i < tracee->threads.count; i++)
        release(tracee, &tracee->threads.items[i]);
}
