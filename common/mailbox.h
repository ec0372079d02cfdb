/* What a leak scan needs from the shim: landmarks in its memory, and at exit a mailbox through
 * which the exiting thread reads that memory for a collector that may not. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

enum { MT_MAX_OWN_RANGES = 128, MT_MAILBOX_BYTES = 32 << 10 };

typedef struct {
    alignas(8) uint64_t start;
    uint64_t end;
} MtRange;

/* It lives in the shim's data. An address stands for the stack, module or area that it is in. */
typedef struct {
    alignas(8) uint64_t self; /* Its own address, which shows that it was read right. */
    uint64_t main_stack;
    uint64_t main_tls;
    uint64_t loader_bias; /* 0 where the loader is libc itself. */
    uint64_t allocator;
    uint64_t pid; /* As the process sees it. */
    uint16_t allocator_is_libc;
    uint16_t is_linked_in;      /* The shim's data is a part of the program's. */
    _Atomic uint32_t own_count; /* It may pass the number of `own`. */
    MtRange bootstrap_heap;
    MtRange own[MT_MAX_OWN_RANGES];
} MtLandmarks;

typedef enum {
    MT_MAIL_READ = 1,  /* address, size: unreadable pages come as zeros */
    MT_MAIL_READ_MAPS, /* the next piece of /proc/self/maps; sets size, to 0 at the end */
    MT_MAIL_DONE,
} MtMailRequest;

typedef struct {
    /* Futexes. Each side releases its own after writing the fields, and acquires the other's. */
    _Atomic uint32_t asked;
    _Atomic uint32_t answered;
    _Atomic uint32_t heartbeat; /* The collector's, while it owes a scan. */
    _Atomic uint32_t is_served; /* Cleared by a thread that gives up waiting. */
    uint32_t tid; /* The exiting thread, and where the live part of its stack starts. */
    uint32_t request;
    alignas(8) uint64_t sp;
    uint64_t address;
    uint64_t size;
    uint8_t data[MT_MAILBOX_BYTES];
} MtMailbox;
