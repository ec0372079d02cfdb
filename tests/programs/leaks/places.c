/* Usage: places LIBRARY
 *
 * Keeps the only pointers to some blocks in unusual places and forms, in functions named hold_*.
 * Those named lose_* leave pointers only where they must not count. */
#include "tests/programs/leaks/scrub.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { COUNT = 20, PAGE = 65536, LARGE_FILE_BYTES = 16 << 20, PACKED_COUNT = 15000 };

static void *volatile held[2];
static volatile uintptr_t disguised[2 * COUNT];
static void (*hold_in_library)(void *block);
static sem_t is_loaded, is_held;

static inline __attribute__((always_inline)) void *fill(void *memory)
{
    require(memory != MAP_FAILED);
    for (int i = 0; i < COUNT; i++)
        ((void **)memory)[8 + i] = calloc(1, 100);
    return keep(memory);
}

static void *map_past_hooks(int flags, int fd, size_t size)
{
#ifdef SYS_mmap2
    const long number = SYS_mmap2;
#else
    const long number = SYS_mmap;
#endif
    return (void *)syscall(number, 0L, size, (long)(PROT_READ | PROT_WRITE), (long)flags, (long)fd,
                           0L);
}

static int make_file(const char *name, off_t size)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    require(ftruncate(fd, size) == 0);
    return fd;
}

/* musl's sbrk always fails. */
OWN_FRAME static void hold_in_break(void)
{
    void *memory = sbrk(4096);
    if (memory != (void *)-1)
        fill(memory);
}

OWN_FRAME static void hold_in_segment(void)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    fill(shmat(id, NULL, 0));
    shmctl(id, IPC_RMID, NULL);
}

/* The kernel is likely to merge it with the allocator's memory on both sides. */
OWN_FRAME static void hold_in_raw_mapping(void)
{
    held[0] = calloc(1, 300000);
    fill(map_past_hooks(MAP_PRIVATE | MAP_ANONYMOUS, -1, 300000));
    *(void **)held[0] = calloc(1, 300000);
}

OWN_FRAME static void hold_in_files(void)
{
    fill(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, make_file("small", PAGE), 0));
    fill(map_past_hooks(MAP_SHARED, make_file("large", LARGE_FILE_BYTES), LARGE_FILE_BYTES));
}

OWN_FRAME static void hold_in_sealed_page(void)
{
    void *page = fill(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(mprotect(page, PAGE, PROT_NONE) == 0);
}

OWN_FRAME static void hold_in_timers(void)
{
    for (int i = 0; i < COUNT; i++) {
        struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
        event.sigev_value.sival_ptr = calloc(1, 100);
        require(timer_create(CLOCK_MONOTONIC, &event, &(timer_t){ 0 }) == 0);
    }
}

/* The last pointer ends in a part of a word, and some lie across the borders of the scan's reads.
 */
OWN_FRAME static void hold_packed(void)
{
    struct __attribute__((packed)) {
        char tag;
        void *block;
    } *records = calloc(PACKED_COUNT + 1, sizeof *records);
    for (int i = 0; i <= PACKED_COUNT; i++) {
        records[i].tag = (char)i;
        records[i].block = calloc(1, 8);
    }
    held[1] = records;
}

OWN_FRAME static void hold_tagged_and_by_end(void)
{
    for (int i = 0; i < COUNT; i++) {
        disguised[i] = (uintptr_t)((uintptr_t)calloc(1, 100) | 0xfff9ULL << 48 | (unsigned)i % 4);
        disguised[COUNT + i] = (uintptr_t)calloc(1, 90 + i);
        disguised[COUNT + i] += 90 + i;
    }
}

OWN_FRAME static void hold_in_later_tls(void)
{
    hold_in_library(calloc(1, 100));
    keep(NULL);
}

static void *wait_for_library(void *unused)
{
    sem_wait(&is_loaded);
    hold_in_later_tls();
    scrub();
    sem_post(&is_held);
    for (;;)
        pause();
    return unused;
}

OWN_FRAME static void *lose_with_freed_holder(void *unused)
{
    void **holder = calloc(100, sizeof *holder);
    free(fill(holder));
    keep(NULL);
    return unused;
}

OWN_FRAME static void *lose_with_dead_stack(void *unused)
{
    void *frame[2000];
    fill(frame);
    return unused;
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    static void (*const steps[])(void) = {
        hold_in_break, hold_in_segment,        hold_in_raw_mapping,
        hold_in_files, hold_in_sealed_page,    hold_in_timers,
        hold_packed,   hold_tagged_and_by_end, hold_in_later_tls,
    };
    sem_init(&is_loaded, 0, 0);
    sem_init(&is_held, 0, 0);
    require(argc == 2 && pthread_create(&(pthread_t){ 0 }, NULL, wait_for_library, NULL) == 0);
    *(void **)&hold_in_library = dlsym(dlopen(argv[1], RTLD_NOW), "hold");
    sem_post(&is_loaded);
    sem_wait(&is_held);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        steps[i]();
    run_thread(lose_with_freed_holder);
    run_thread(lose_with_dead_stack);
    scrub();
    return 0;
}
