/* A library whose constructor does what $EARLY says, and then allocates, as does its destructor. */
#include "tests/programs/hazards/hazard.h"

static void *early_block;
static pthread_t threads[4];
static size_t thread_count;

LEAKER(in_constructor, 3, 100)
LEAKER(in_destructor, 2, 50)
LEAKER(in_early_thread, 100, 1000)

static void *run_early_thread(void *unused)
{
    in_early_thread();
    return unused;
}

/* setenv allocates while it holds the environment's lock, and then frees the old array. */
static void grow_environment(void)
{
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "GROWN_%d", i);
        EXPECT(setenv(name, "1", 1) == 0);
    }
}

/* Allocates while the variables are in memory that goes away afterwards. */
static void move_environment(void)
{
    enum { PAGES = 16 };
    char **original = environ;
    char **copy = map_pages(PAGES);
    char *text = (char *)&copy[256];
    for (size_t i = 0; original[i]; i++) {
        copy[i] = text;
        text = stpcpy(text, original[i]) + 1;
    }
    environ = copy;
    churn(1, 1);
    environ = original;
    munmap(copy, (size_t)PAGES * getpagesize());
}

__attribute__((constructor)) static void construct(void)
{
    const char *action = getenv("EARLY") ?: "";
    if (strcmp(action, "setenv") == 0)
        grow_environment();
    if (strcmp(action, "clearenv") == 0)
        clearenv();
    if (strcmp(action, "overwrite") == 0)
        putenv("MEMTRACE_OUTPUT=/dev/null");
    if (strcmp(action, "move") == 0)
        move_environment();
    if (strcmp(action, "dlerror") == 0) {
        EXPECT(!dlopen("libabsent.so", RTLD_NOW));
        EXPECT(strstr(dlerror(), "libabsent.so"));
    }
    for (; strcmp(action, "threads") == 0 && thread_count < COUNT(threads); thread_count++)
        threads[thread_count] = start_thread(run_early_thread, NULL);
    in_constructor();
    early_block = malloc(7);
}

__attribute__((destructor)) static void destruct(void)
{
    while (thread_count)
        join_thread(threads[--thread_count]);
    free(early_block);
    in_destructor();
}
