/* Usage: hoarder PID-FILE KIB-PER-SECOND
 *
 * A daemon that keeps every session for ever, beside a cache, a queue and short-lived buffers. */
#include "tests/programs/program.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CACHE_ENTRIES = 400, CACHE_ENTRY_BYTES = 2000, QUEUE_LENGTH = 300, PAUSE_US = 20000 };

typedef struct Session {
    struct Session *next;
    char peer[52];
} Session;

static Session *sessions;

OWN_FRAME static void remember_session(void)
{
    Session *session = calloc(1, sizeof *session);
    require(session != NULL);
    session->next = sessions;
    sessions = keep(session);
}

OWN_FRAME static void cache_route(void)
{
    static char *routes[CACHE_ENTRIES];
    char **route = &routes[random() % CACHE_ENTRIES];
    free(*route);
    *route = keep(calloc(1, CACHE_ENTRY_BYTES));
}

OWN_FRAME static void queue_packet(void)
{
    static char *queue[QUEUE_LENGTH];
    static int length;
    queue[length++] = keep(calloc(1, 300));
    for (int is_full = length == QUEUE_LENGTH; is_full && length;)
        free(queue[--length]);
}

OWN_FRAME static void serve(void)
{
    char *request = keep(malloc(512));
    for (int i = 0; i < 10; i++) {
        cache_route();
        queue_packet();
    }
    free(request);
}

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    require(argc == 3 && daemon(0, 0) == 0);
    FILE *pid_file = fopen(argv[1], "w");
    require(pid_file && fprintf(pid_file, "%d\n", (int)getpid()) > 0 && fclose(pid_file) == 0);
    long long bytes_per_ms = strtol(argv[2], NULL, 10);
    long long kept_bytes = 0;
    for (long long start_ms = now_ms();; usleep(PAUSE_US)) {
        serve();
        for (long long due = (now_ms() - start_ms) * bytes_per_ms; kept_bytes < due;
             kept_bytes += (long long)sizeof(Session))
            remember_session();
    }
}
