/* What the kernel says of a traced process. Each fails where /proc is missing or is another pid
 * namespace's. A thread's id works as a pid. */
#pragma once

#include "collector/base/budget.h"
#include "common/session.h"

/* Returns a descriptor, or -1 with errno set. */
int mt_procfs_open(uint32_t pid, const char *name);

/* Both give as much of a small file as fits, terminated. They return false if there is nothing. */
bool mt_read_text_file(const char *path, char *text, size_t capacity);
bool mt_procfs_read_text(uint32_t pid, const char *name, char *text, size_t capacity);

bool mt_procfs_read_executable(uint32_t pid, char *path, size_t capacity);

/* Fills in what a shim would have said of the process: its name, executable, command line, parent
 * and page size. */
bool mt_procfs_describe(uint32_t pid, MtGreeting *out);

/* How many it has open, or -1. */
int mt_procfs_count_descriptors(uint32_t pid);

/* 0 if unknown, and for a process that is dying or gone. */
uint64_t mt_procfs_rss_bytes(uint32_t pid);

/* Whether the process has an address space. Without /proc, whether it exists. */
bool mt_procfs_is_alive(uint32_t pid);

/* Whether we may look into a process that joined as `uid`. Another user's pid may by now belong to
 * a setuid program, or to someone else. */
bool mt_procfs_may_inspect(uint32_t pid, uint32_t uid);

typedef MT_ARRAY(uint32_t) MtTasks;

/* Appends the ids of its threads that are not there yet. */
bool mt_procfs_add_tasks(uint32_t pid, MtTasks *tasks);

/* The pid, or another thread's id if the first has ended; 0 if all have. */
uint32_t mt_procfs_find_living_task(uint32_t pid);

/* Returns 0 or a negative errno. */
int mt_procfs_search_maps(uint32_t pid, uint64_t address, MtMapsSearch *search);

/* Returns false if the map cannot be read, or is empty. */
bool mt_procfs_visit_maps(uint32_t pid, void (*visit)(void *context, const MtMapsLine *line),
                          void *context);

/* Calls `visit` with the user data of each descriptor that the process has in an epoll set. */
void mt_procfs_visit_epoll_data(uint32_t pid, void (*visit)(void *context, uint64_t data),
                                void *context);

/* The number that follows `label` in `text`. */
bool mt_procfs_find_number(const char *text, const char *label, unsigned base, uint64_t *out);

typedef struct {
    uint32_t pid;
    uint32_t rss_kib;
    uint64_t started;     /* In the kernel's ticks since boot. */
    uint64_t stack_start; /* 0 if we may not know. */
    int exit_status;      /* As wait() has it, of a zombie. */
    char name[16];
} MtTaskStatus;

bool mt_procfs_read_status(uint32_t pid, MtTaskStatus *out);
void mt_procfs_visit_processes(void (*visit)(void *context, const MtTaskStatus *status),
                               void *context);

/* These two concern the collector itself. The standard streams stay open. */
void mt_procfs_close_all_but(int kept_fd);

/* Gives up any protection from the OOM killer that it has inherited, so that no smaller process is
 * killed in its place. */
void mt_procfs_claim_no_favour(void);
