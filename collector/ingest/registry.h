/* The running processes: it gives each a ring, reads the rings, and notices when a process ends. */
#pragma once

#include "collector/base/shared-memory.h"
#include "collector/model/model.h"

/* It starts as zeros, but for the first two. */
typedef struct {
    MtModel *model;
    uint64_t session; /* The mt_session_name() of the collector's settings. */
    bool has_served;
    uint64_t child_expected_until_ms;
    uint64_t tidied_ms;
} MtRegistry;

/* Appends a running process. Returns the descriptor to send it, or a negative errno. */
int mt_registry_join(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                     MtProcess **out);

/* The same in two steps, for a process that may yet fail to take its ring. The first returns 0 or a
 * negative errno. The others take over the ring, but for its `locked_fd`. */
int mt_registry_make_ring(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                          MtSharedMemory *out);
MtProcess *mt_registry_admit(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                             const MtSharedMemory *ring); /* NULL past the memory limit. */
void mt_registry_drop_ring(const MtGreeting *greeting, const MtSharedMemory *ring);

void mt_registry_end_detached(MtRegistry *registry, MtProcess *process);

/* Reads every ring. Returns whether anything had happened. */
bool mt_registry_read_rings(MtRegistry *registry);

/* Notices the processes that are gone. Unless `all` is set it asks only of those that have exited.
 */
void mt_registry_notice_ends(MtRegistry *registry, bool all);

/* Samples memory, and does what else is due a few times a second. */
void mt_registry_tend(MtRegistry *registry);

/* Asks each ring for the doorbell. Returns false if one has work already. */
bool mt_registry_arm(MtRegistry *registry, bool at_next_message);

typedef struct {
    bool has_served;
    bool all_exited;    /* And no exec is on its way to join. */
    bool all_gone;      /* And no child is likely to join either. */
    bool unsaved_exit;  /* A process may be waiting for mt_registry_confirm_exits(). */
    bool needs_polling; /* Something is due that will not ring the doorbell. */
} MtRegistryStatus;

MtRegistryStatus mt_registry_status(const MtRegistry *registry);
void mt_registry_confirm_exits(MtRegistry *registry);

/* Sets a mark for every process. */
void mt_registry_mark(MtRegistry *registry, const void *label, size_t label_bytes);

/* Pauses or resumes the recording of stacks. Serial 0 is every process. */
void mt_registry_pause(MtRegistry *registry, uint32_t serial, bool is_paused);

void mt_registry_count_generations(MtRegistry *registry);

/* Lets the processes go that wait for a viewer. */
void mt_registry_announce_viewer(MtRegistry *registry);
