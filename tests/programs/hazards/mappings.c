/* mmap and its relatives. */
#include "tests/programs/hazards/hazard.h"

/* Too few for anything else in the process to settle in a hole. */
enum { PAGES = 32 };
enum { NOBODY, FIRST, SECOND, REMAP, OWNERS };

static char *region;
static size_t page_bytes;
static int owners[PAGES];

static void own(size_t first, size_t count, int owner)
{
    while (count--)
        owners[first + count] = owner;
}

#define DEFINE_MAPPER(name, owner)                                                  \
    OWN_FRAME static void name(size_t first, size_t count)                          \
    {                                                                               \
        EXPECT(mmap(region + first * page_bytes, count * page_bytes - 1, PROT_NONE, \
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED); \
        own(first, count, owner);                                                   \
    }
DEFINE_MAPPER(map_first, FIRST)
DEFINE_MAPPER(map_second, SECOND)

/* Moves one page and makes it `count` long, or grows it in place. Either may fail. */
OWN_FRAME static void remap(size_t from, size_t to, size_t count)
{
    char *old = region + from * page_bytes;
    /* The kernel may clear the target before it finds that there is nothing to move. */
    if (!owners[from])
        to = from;
    int flags = from == to ? 0 : MREMAP_MAYMOVE | MREMAP_FIXED;
    if (to + count > PAGES ||
        mremap(old, page_bytes, count * page_bytes, flags, region + to * page_bytes) == MAP_FAILED)
        return;
    own(from, 1, NOBODY);
    own(to, count, REMAP);
}

static void fail(size_t first)
{
    char *address = region + first * page_bytes;
    EXPECT(munmap(address + 1, page_bytes) == -1 && errno == EINVAL);
    EXPECT(munmap(address, 0) == -1 && errno == EINVAL);
    EXPECT(mmap(address, page_bytes, PROT_READ, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED);
    EXPECT(errno == EBADF);
}

/* Arguments: a seed, and whether to use mremap. Prints the bytes that each function has mapped. */
CASE(model)
{
    page_bytes = getpagesize();
    region = (char *)map_pages(PAGES + 2) + page_bytes;
    map_first(0, PAGES);
    srandom(number(arguments[0]));
    for (int i = 0; i < 500; i++) {
        size_t first = random() % PAGES;
        size_t count = 1 + random() % (PAGES - first < 6 ? PAGES - first : 6);
        long choice = random() % 6;
        if (choice == 0) {
            KEEPING_ERRNO(map_first(first, count));
        } else if (choice == 1) {
            map_second(first, count);
        } else if (choice == 2) {
            KEEPING_ERRNO(EXPECT(munmap(region + first * page_bytes, count * page_bytes) == 0));
            own(first, count, NOBODY);
        } else if (choice == 3) {
            fail(first);
        } else if (number(arguments[1])) {
            remap(choice == 4 ? first : (size_t)random() % PAGES, first, count);
        }
    }
    size_t bytes[OWNERS] = { 0 };
    for (size_t i = 0; i < PAGES; i++)
        bytes[owners[i]] += page_bytes;
    printf("%zu %zu %zu\n", bytes[FIRST], bytes[SECOND], bytes[REMAP]);
}

#ifndef __GLIBC__
#define open64 open
#define pwrite64 pwrite
#define mmap64 mmap
#endif

static void show(const char *page)
{
    printf("%s\n", page == MAP_FAILED ? strerror(errno) : page);
}

CASE(far_offsets)
{
    const int64_t high = 0x90000000;
    const int64_t far = 5LL << 30;
    int fd = open64("sparse", O_RDWR | O_CREAT | O_TRUNC, 0644);
    EXPECT(unlink("sparse") == 0);
    EXPECT(pwrite64(fd, "high", 5, high) == 5 && pwrite64(fd, "far", 4, far) == 4);
    show(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, (off_t)high));
    show(mmap64(NULL, 1, PROT_READ, MAP_SHARED, fd, high));
    show(mmap64(NULL, 1, PROT_READ, MAP_SHARED, fd, far));
    if (sizeof(off_t) == sizeof far)
        show(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, (off_t)far));
}

MAIN({ "model", model }, { "far-offsets", far_offsets })
