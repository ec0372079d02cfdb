/* A second opinion on a traced run. Preloaded after the shim, it sees each call that reaches
 * glibc's allocator and takes its stack with libunwind. At exit it writes $WITNESS_FOLDER/PID:
 * the bytes allocated, then a line "module+0xADDRESS;... CALLS" for each stack, root first. */
#define UNW_LOCAL_ONLY
#include "tests/programs/program.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libunwind.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

enum { MAX_DEPTH = 4096, MAX_NODES = 1 << 24, BUCKET_BITS = 22, MAX_MODULES = 256 };

typedef struct {
    uintptr_t address;
    uint32_t parent, next_in_bucket;
    uint64_t calls;
} Node;

typedef struct {
    uintptr_t bias, start, end;
    const char *name;
} Module;

static Node nodes[MAX_NODES];
static uint32_t node_count = 1, buckets[1 << BUCKET_BITS];
static Module modules[MAX_MODULES];
static int module_count;
static uint64_t allocated_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool busy __attribute__((tls_model("initial-exec")));

static uint32_t intern(uint32_t parent, uintptr_t address)
{
    uint64_t hash = (address ^ (uint64_t)parent << 32) * 0x9e3779b97f4a7c15;
    uint32_t *bucket = &buckets[hash >> (64 - BUCKET_BITS)];
    for (uint32_t id = *bucket; id; id = nodes[id].next_in_bucket)
        if (nodes[id].parent == parent && nodes[id].address == address)
            return id;
    require(node_count < MAX_NODES);
    nodes[node_count] = (Node){ address, parent, *bucket, 0 };
    return *bucket = node_count++;
}

static void *witness(void *block, size_t bytes)
{
    static void *frames[MAX_DEPTH];
    if (!block || busy)
        return block;
    busy = true;
    pthread_mutex_lock(&lock);
    uint32_t node = 0;
    for (int depth = unw_backtrace(frames, MAX_DEPTH); depth > 0; depth--)
        node = intern(node, (uintptr_t)frames[depth - 1]);
    nodes[node].calls++;
    allocated_bytes += bytes;
    pthread_mutex_unlock(&lock);
    busy = false;
    return block;
}

void *malloc(size_t bytes)
{
    return witness(__libc_malloc(bytes), bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return witness(__libc_calloc(count, bytes), count * bytes);
}

void *realloc(void *block, size_t bytes)
{
    return witness(__libc_realloc(block, bytes), bytes);
}

void *memalign(size_t alignment, size_t bytes)
{
    return witness(__libc_memalign(alignment, bytes), bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return witness(__libc_memalign(alignment, bytes), bytes);
}

int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    *out = witness(__libc_memalign(alignment, bytes), bytes);
    return *out ? 0 : ENOMEM;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    static char executable[PATH_MAX];
    const char *path = *info->dlpi_name ? info->dlpi_name : realpath("/proc/self/exe", executable);
    for (int i = 0; path && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        require(module_count < MAX_MODULES);
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        modules[module_count++] =
            (Module){ info->dlpi_addr, start, start + segment->p_memsz, basename(path) };
    }
    return 0;
}

static const Module *module_of(uintptr_t address)
{
    static const Module unknown = { .name = "unknown" };
    for (int i = 0; i < module_count; i++)
        if (address > modules[i].start && address <= modules[i].end)
            return &modules[i];
    return &unknown;
}

static bool is_in_shim(uint32_t id)
{
    return strcmp(module_of(nodes[id].address)->name, "libmemtrace.so") == 0;
}

/* Leaves out the shim's frames, such as that of its hook for fopen(). */
static void print_path(FILE *out, uint32_t id)
{
    const Node *node = &nodes[id];
    if (node->parent)
        print_path(out, node->parent);
    const Module *module = module_of(node->address);
    if (!is_in_shim(id))
        fprintf(out, "%s%s+0x%" PRIxPTR, node->parent ? ";" : "", module->name,
                node->address - module->bias);
}

/* The innermost frame in the shim, below which only this library runs. */
static uint32_t find_hook(uint32_t leaf)
{
    uint32_t id = leaf;
    while (id && !is_in_shim(id))
        id = nodes[id].parent;
    return id ? id : leaf;
}

/* Borrows stderr's stream, since opening another would allocate. */
__attribute__((destructor)) static void write_results(void)
{
    static char path[PATH_MAX], buffer[1 << 16];
    snprintf(path, sizeof path, "%s/%d", getenv("WITNESS_FOLDER"), getpid());
    fflush(stderr);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    require(fd >= 0 && dup2(fd, STDERR_FILENO) >= 0);
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    dl_iterate_phdr(add_module, NULL);

    fprintf(stderr, "%" PRIu64 "\n", allocated_bytes);
    for (uint32_t id = 1; id < node_count; id++) {
        if (nodes[id].calls) {
            print_path(stderr, find_hook(id));
            fprintf(stderr, " %" PRIu64 "\n", nodes[id].calls);
        }
    }
    require(fflush(stderr) == 0);
}
