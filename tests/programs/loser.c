/* Loses blocks in the places where a runtime's own could be mistaken for them, between marks.
 * With -DREBUILT its code and lines move, and lose_name() loses twice as much. */
#include "preload/memtrace.h"
#include "tests/programs/program.h"

#include <pthread.h>
#include <string.h>

#ifdef REBUILT
#line 500
enum { NAMES = 20 };
OWN_FRAME void padding(void);
OWN_FRAME void padding(void)
{
    LEAK(3, 1);
}
#else
enum { NAMES = 10 };
#endif

OWN_FRAME __attribute__((constructor)) static void lose_early(void)
{
    LEAK(10, 100);
}

OWN_FRAME static void *lose_in_thread(void *unused)
{
    LEAK(10, 200);
    return unused;
}

OWN_FRAME static void lose_name(void)
{
    for (int i = 0; i < NAMES; i++)
        keep(strdup("thirty bytes, with its ending"));
}

OWN_FRAME static void wipe_stack(void)
{
    char bytes[16384] = { 0 };
    keep(bytes);
}

int main(void)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, lose_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
    memtrace_mark("names");
    lose_name();
    void *brief = keep(malloc(5000));
    memtrace_mark("done");
    free(brief);
    wipe_stack();
    return 0;
}
