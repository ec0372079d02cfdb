/* Usage: family [PROGRAM]. Forks a child, which frees an inherited block and may exec PROGRAM. */
#include "tests/programs/program.h"

#include <sys/wait.h>
#include <unistd.h>

OWN_FRAME static void *before_fork(void)
{
    LEAK(9, 1000);
    return keep(malloc(1000));
}

OWN_FRAME static void in_child(void)
{
    LEAK(5, 300);
}

OWN_FRAME static void after_fork(void)
{
    LEAK(3, 50);
}

int main(int argc, char **argv)
{
    void *inherited = before_fork();
    pid_t child = fork();
    if (child == 0) {
        free(inherited);
        in_child();
        if (argc > 1)
            execv(argv[1], argv + 1);
        exit(7);
    }
    after_fork();
    int status = 0;
    require(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}
