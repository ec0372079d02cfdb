/* Reads a process's memory: with process_vm_readv, through /proc, or through the mailbox
 * that its exiting thread serves. */
#pragma once

#include "collector/model/process.h"
#include "collector/pause/deadline.h"

enum { MT_PAGEMAP_WINDOW = 128, MT_MAX_OTHER_SHIMS = 8 };

typedef struct {
    const MtProcess *process;
    MtDeadline *deadline;
    uint32_t task; /* One of its threads that is alive. */
    int memory_fd; /* -1 unless process_vm_readv is missing, or will not do. */
    bool lacks_readv;
    MtMailbox *mailbox; /* NULL while reading directly. */
    bool has_failed;    /* The mailbox went silent, so zeros that were read mean nothing. */
    size_t page_bytes;
    MtLandmarks landmarks;
    MtRange other_lent_heaps[MT_MAX_OTHER_SHIMS]; /* The bootstrap heap of each other shim. */
    uint32_t other_shim_count;
    uintptr_t witness_address; /* Of bytes that stay the same for as long as the program runs. */
    uint64_t witness;

    int pagemap_fd; /* -1 if the kernel does not tell which pages are there. */
    uintptr_t first_cached_page;
    size_t cached_pages;
    uint64_t pagemap[MT_PAGEMAP_WINDOW];
} MtAccess;

/* Returns 0, or a negative errno if it may not read directly. Close it either way. */
int mt_access_open(MtAccess *access, const MtProcess *process, MtDeadline *deadline);

/* Goes through the mailbox from now on. Returns false if that does not answer. */
bool mt_access_use_mailbox(MtAccess *access);

/* Whether the process could be read all along, and still can. */
bool mt_access_is_sound(MtAccess *access);

void mt_access_close(MtAccess *access);

/* What cannot be read comes as zeros. With `skip_absent`, so do pages that were never written,
 * without being brought in; that is right for private memory only. Returns false, and leaves
 * `out` alone, if nothing was read. */
bool mt_access_read(MtAccess *access, uintptr_t address, void *out, size_t size, bool skip_absent);

/* While this is on, reads go through /proc, which passes over a page's protection. Returns false,
 * and changes nothing, if that cannot be done, or if untouched pages could not be left out. */
bool mt_access_ignore_protection(MtAccess *access, bool is_on);

/* The next piece of the memory map. `*fd` starts at -1 and is the caller's to close. */
size_t mt_access_read_maps(MtAccess *access, int *fd, char *out, size_t capacity);

/* The kernel merges the shim's tables into one area with a stack or other memory beside them. They
 * hold registers as hooks found them, and so the addresses of blocks. Returns how many bytes from
 * `start` on, of at most `size`, are all the shim's or all not. */
size_t mt_access_measure_stretch(const MtAccess *access, uintptr_t start, size_t size,
                                 bool *is_own);

typedef enum { MT_PAGE_ABSENT, MT_PAGE_SWAPPED, MT_PAGE_RESIDENT } MtPageState;

/* Resident where the kernel does not tell. */
MtPageState mt_access_page_state(MtAccess *access, uintptr_t address);

/* Lets the exiting thread go. */
void mt_access_dismiss(MtMailbox *mailbox);

static inline uintptr_t mt_word_at(const void *bytes, unsigned word_bytes)
{
    uint32_t narrow;
    uintptr_t wide;
    if (word_bytes == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}
