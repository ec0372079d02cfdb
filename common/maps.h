/* Parses the text of /proc/PID/maps, which arrives in pieces. Does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_PATH_BYTES = 1024 };

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t file; /* Stands for device and inode; 0 for anonymous memory. */
    bool readable;
    bool writable;
    bool executable;
    bool shared;
    bool is_deleted;  /* What has its path now is another file. */
    const char *path; /* Good until the next line. */
} MtMapsLine;

/* A zeroed reader is ready for the start of the text. */
typedef struct {
    size_t size;
    char text[MT_PATH_BYTES + 128];
} MtMapsReader;

/* Consumes `*text` up to the end of the next line. Returns false when that takes more text. */
bool mt_maps_read_line(MtMapsReader *reader, const char **text, size_t *size, MtMapsLine *out);

/* The code mapping around an address. Its layout is the same for 32- and 64-bit programs, because
 * the collector also passes it through the ring. */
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
    MtMapsReader reader;
} MtMapsSearch;

void mt_maps_search_start(MtMapsSearch *search, uint64_t address);

/* Looks for code at the address. Feed it until `done` is set or the text ends. */
void mt_maps_search_feed(MtMapsSearch *search, const char *text, size_t size);
