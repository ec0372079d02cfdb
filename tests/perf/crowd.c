/* Starts a hundred threads, says "waiting", and waits for a signal. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <unistd.h>

static void *rest(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 100; i++)
        require(pthread_create(&thread, NULL, rest, NULL) == 0);
    require(write(STDOUT_FILENO, "waiting\n", 8) == 8);
    return pause();
}
