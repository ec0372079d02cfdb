/* Says "ready". On SIGUSR1 it makes three million allocations of random sizes, which compress
 * badly, and says "done"; it keeps the last of each of 1,000 slots. SIGTERM ends it. */
#include "tests/programs/program.h"

#include <signal.h>
#include <stdio.h>

enum { SLOTS = 1000, ALLOCATIONS = 3000000 };

OWN_FRAME static size_t churn(void)
{
    static void *blocks[SLOTS];
    static size_t sizes[SLOTS];
    size_t live_bytes = 0;
    for (int i = 0; i < ALLOCATIONS; i++) {
        long slot = random() % SLOTS;
        free(blocks[slot]);
        live_bytes -= sizes[slot];
        live_bytes += sizes[slot] = (size_t)random() % 1000;
        blocks[slot] = keep(malloc(sizes[slot]));
    }
    return live_bytes;
}

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("ready");
    for (int number; sigwait(&signals, &number) == 0 && number == SIGUSR1;)
        printf("%zu done\n", churn());
    return 0;
}
