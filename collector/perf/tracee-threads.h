/* Matches the kernel's threads with the entries that viewers see. */
#pragma once

#include "collector/perf/tracees.h"

MtPerfThread *mt_perf_thread_find(const MtPerfTracee *tracee, uint32_t tid);

/* The same, but adds it if need be. NULL past the memory limit. */
MtPerfThread *mt_perf_thread_get(MtPerfTracee *tracee, uint32_t tid);

/* Reads its name from /proc, unless it has one. Returns whether it has one then. */
bool mt_perf_thread_learn_name(const MtPerfTracee *tracee, MtPerfThread *thread);

void mt_perf_thread_rename(MtPerfTracee *tracee, uint32_t tid, const char *name);
void mt_perf_thread_exit(MtPerfTracee *tracee, uint32_t tid);

/* Its entry in the tracee's process, or -1 past the memory limit. */
int mt_perf_thread_entry(MtPerfTracee *tracee, uint32_t tid);

/* Gives up the entries, before the tracee parts from its process. */
void mt_perf_threads_release(MtPerfTracee *tracee);
