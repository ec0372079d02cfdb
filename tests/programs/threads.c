/* Thread "worker-N" keeps N * 100 blocks of 32 bytes. Odd ones are named only after their first. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <stdint.h>

enum { WORKERS = 4 };

static pthread_barrier_t all_started;

OWN_FRAME static void *work(void *argument)
{
    int number = (int)(intptr_t)argument;
    char name[] = "worker-0";
    name[7] += number;
    LEAK(number % 2, 32);
    require(pthread_setname_np(pthread_self(), name) == 0);
    pthread_barrier_wait(&all_started);
    LEAK(number * 100 - number % 2, 32);
    return NULL;
}

int main(void)
{
    pthread_t threads[WORKERS];
    pthread_barrier_init(&all_started, NULL, WORKERS);
    for (intptr_t i = 0; i < WORKERS; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)(i + 1)) == 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
