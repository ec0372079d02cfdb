/* Keeps 10 blocks of 100 bytes and says "ready". Each SIGUSR1 adds 1,000 bytes; SIGTERM ends it. */
#include "tests/programs/program.h"

#include <signal.h>
#include <stdio.h>

OWN_FRAME static void at_start(void)
{
    LEAK(10, 100);
}

OWN_FRAME static void on_request(void)
{
    LEAK(1, 1000);
}

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IONBF, 0);

    at_start();
    puts("ready");
    for (int number, served = 1; sigwait(&signals, &number) == 0 && number == SIGUSR1; served++) {
        on_request();
        printf("served %d\n", served);
    }
    return 0;
}
