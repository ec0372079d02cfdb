/* Usage: crowd COUNT [stall]
 *
 * Keeps COUNT small blocks in a list, loses as many one by one, and loses a list of as many. With
 * "stall", it first says "ready" and waits for SIGUSR1, frees a list that it made before, says
 * "done" and waits again. */
#include "tests/programs/program.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

typedef struct Node {
    struct Node *next;
    char padding[32 - sizeof(void *)];
} Node;

static Node *volatile kept;

static inline __attribute__((always_inline)) Node *make_list(long count)
{
    Node *head = NULL;
    while (count--) {
        Node *node = keep(calloc(1, sizeof *node));
        node->next = head;
        head = node;
    }
    return head;
}

OWN_FRAME static void keep_list(long count)
{
    kept = make_list(count);
}

OWN_FRAME static void lose_each(long count)
{
    while (count--)
        keep(calloc(1, sizeof(Node))); /* NOLINT(clang-analyzer-unix.Malloc) */
}

OWN_FRAME static void lose_list(long count)
{
    keep(make_list(count)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void say_and_wait(const char *word)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    puts(word);
    fflush(stdout);
    require(sigwait(&wanted, &(int){ 0 }) == 0);
}

OWN_FRAME static void free_while_stalled(long count)
{
    Node *head = make_list(count);
    say_and_wait("ready");
    for (Node *next; head; head = next) {
        next = head->next;
        free(head);
    }
    say_and_wait("done");
}

int main(int argc, char **argv)
{
    require(argc == 2 || argc == 3);
    long count = strtol(argv[1], NULL, 10);
    if (argc == 3) {
        free_while_stalled(4 * count);
        /* Blocks from the moment of a loss are in doubt too. */
        nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
    }
    keep_list(count);
    lose_each(count);
    lose_list(count);
    return 0;
}
