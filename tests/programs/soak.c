/* Usage: soak LEDGER PLUGIN. Runs threads, forks and loads a plugin at a gentle pace until SIGTERM.
 *
 * The ledger file counts the calls of counted_allocate(), before and after each, so it brackets
 * the true number even after SIGKILL. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, SLOTS = 64, PAUSE_US = 100000 };

typedef struct {
    _Atomic uint64_t begun, finished;
} Ledger;

static Ledger *ledger; /* The first process's; its children share the next one. */
static volatile sig_atomic_t stopping;

OWN_FRAME static void *counted_allocate(void *old, size_t bytes)
{
    ledger->begun++;
    void *block = keep(realloc(old, bytes));
    require(block != NULL);
    ledger->finished++;
    return block;
}

static void *burst(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    void *blocks[SLOTS] = { 0 };
    for (int calls = rand_r(&seed) % 2000; calls > 0; calls--) {
        void **slot = &blocks[rand_r(&seed) % SLOTS];
        *slot = counted_allocate(*slot, 1 + rand_r(&seed) % 3000);
    }
    for (int i = 0; i < SLOTS; i++)
        free(blocks[i]);
    return NULL;
}

static void use_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL);
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(library, "plugin_allocate");
    free(allocate(100));
    require(dlclose(library) == 0);
}

static void run_child(uintptr_t seed)
{
    pid_t child = fork();
    if (child == 0) {
        ledger++;
        burst((void *)seed);
        if (seed % 2)
            _exit(0);
        exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void stop(int number)
{
    stopping = number;
}

int main(int argc, char **argv)
{
    require(argc == 3);
    signal(SIGTERM, stop);
    ledger = mmap(NULL, 2 * sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED,
                  open(argv[1], O_RDWR), 0);
    require(ledger != MAP_FAILED);
    fputs("ready\n", stderr);

    for (uintptr_t round = 0; !stopping; round++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            require(pthread_create(&threads[i], NULL, burst, (void *)(round * THREADS + i)) == 0);
        use_plugin(argv[2]);
        if (round % 3 == 0)
            run_child(round);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        usleep(PAUSE_US);
    }
    return 0;
}
