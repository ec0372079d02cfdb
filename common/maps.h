/* Finds an address in the text of /proc/PID/maps, which arrives in pieces. Does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_PATH_BYTES = 1024 };

/* The same for 32- and 64-bit programs, since it also crosses shared memory. */
typedef struct {
    uint64_t start;
    uint64_t end; /* 0 if the address is not in readable, executable memory. */
    /* The readable mapping of the same file's first bytes; 0 if there is none. */
    uint64_t header_start;
    uint64_t header_end;
    char path[MT_PATH_BYTES];
} MtMapping;

typedef struct {
    uint64_t address;
    MtMapping found;
    bool done;
    uint64_t header_file;
    size_t line_bytes;
    char line[MT_PATH_BYTES + 128];
} MtMapsSearch;

void mt_maps_search_start(MtMapsSearch *search, uint64_t address);

/* Feed it until `done` is set or the text ends. */
void mt_maps_search_feed(MtMapsSearch *search, const char *text, size_t size);
