/* Says "ready". At each SIGUSR1 it leaks 1,000 bytes, sends more than a ring holds, and says
 * "served N". SIGUSR2 adds a fork, and SIGTERM ends it. */
#include "tests/programs/hazards/hazard.h"

LEAKER(on_request, 1, 1000)

OWN_FRAME static void be_busy(void)
{
    for (int i = 0; i < 30000; i++)
        churn(1, 1 + random() % 1000);
}

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IONBF, 0);

    puts("ready");
    for (int taken, served = 1; sigwait(&signals, &taken) == 0 && taken != SIGTERM; served++) {
        on_request();
        be_busy();
        if (taken == SIGUSR2) {
            pid_t child = fork();
            if (child == 0)
                _exit(keep(malloc(1)) == NULL);
            await_success(child);
        }
        printf("served %d\n", served);
    }
    return 0;
}
