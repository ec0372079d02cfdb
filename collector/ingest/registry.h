/* The list of processes: their coming, their going, and when none is left. */
#pragma once

#include "collector/model/process.h"

/* Oldest first, so in the order of their serials. */
extern MtProcess *mt_processes;

/* Appends a process that has no ring. Returns NULL past the memory limit. */
MtProcess *mt_registry_add(const MtGreeting *greeting, uint32_t pid);

/* Appends a running process. Returns the descriptor to send it, or a negative errno. */
int mt_registry_join(const MtGreeting *greeting, uint32_t pid, MtProcess **out);

/* Reads every ring. Returns whether anything had happened. */
bool mt_registry_read_rings(void);

/* Notices the processes that are gone. Unless `all` is set it asks only of those that have exited.
 */
void mt_registry_notice_ends(bool all);

/* Samples memory, and does what else is due a few times a second. */
void mt_registry_tend(void);

/* Asks each ring for the doorbell. Returns false if one has work already. */
bool mt_registry_arm(bool at_next_message);

/* The latest process with this pid, or NULL. */
MtProcess *mt_registry_find_pid(uint32_t pid);

typedef struct {
    bool has_served;
    bool all_exited;    /* And no exec is on its way to join. */
    bool all_gone;      /* And no child is likely to join either. */
    bool unsaved_exit;  /* A process may be waiting for mt_registry_confirm_exits(). */
    bool needs_polling; /* Something is due that will not ring the doorbell. */
} MtCensus;

MtCensus mt_registry_census(void);
void mt_registry_confirm_exits(void);

/* Sets a mark for every process. */
void mt_registry_mark(const void *label, size_t label_bytes);

/* Pauses or resumes the recording of stacks. Serial 0 is every process. */
void mt_registry_pause(uint32_t serial, bool is_paused);

void mt_registry_count_generations(void);

/* Lets the processes go that wait for a viewer. */
void mt_registry_announce_viewer(void);
