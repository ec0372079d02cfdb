/* Usage: routerd [REQUESTS]
 *
 * The demo's daemon, with three leaks of three kinds, and a cache that is none. It serves that many
 * requests at once, as if it had been up for long, and says "serving". It runs until it is killed,
 * and says when half a minute has passed. */
#include "tests/programs/program.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REQUESTS_PER_SECOND = 20, ROUTES = 150 };

typedef struct Session {
    struct Session *next;
    char peer[152];
} Session;

typedef struct {
    char *name;
    char value[56];
} Option;

typedef struct {
    char name[16];
    Session *sessions;
} Interface;

static struct {
    unsigned flags;
    Interface *wan;
} router;
static char *routes[ROUTES];

/* Unreachable: an option that is not understood is dropped, with its name. */
OWN_FRAME static void parse_option(unsigned request)
{
    Option *option = keep(calloc(1, sizeof *option));
    option->name = keep(strdup("vendor-class"));
    if (request % 10 == 0)
        return;
    free(option->name);
    free(option);
}

/* Reachable: the list is never trimmed. */
OWN_FRAME static void open_session(void)
{
    Session *session = calloc(1, sizeof *session);
    session->next = router.wan->sessions;
    router.wan->sessions = keep(session);
}

OWN_FRAME static Interface *add_interface(const char *name)
{
    Interface *interface = calloc(1, sizeof *interface);
    snprintf(interface->name, sizeof interface->name, "%s", name);
    return interface;
}

/* Not in the heap at all. */
OWN_FRAME static void read_lease_file(unsigned request)
{
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(page != MAP_FAILED);
    *page = 1;
    if (request % 40)
        munmap(page, 4096);
    keep(page);
}

/* Harmless, and the largest thing in the heap. */
OWN_FRAME static void cache_route(unsigned request)
{
    free(routes[request % ROUTES]);
    routes[request % ROUTES] = keep(calloc(1, 2000));
}

OWN_FRAME static void serve(unsigned request)
{
    parse_option(request);
    open_session();
    read_lease_file(request);
    cache_route(request);
    keep(NULL);
}

int main(int argc, char **argv)
{
    router.wan = add_interface("wan");
    keep(&router);
    setvbuf(stdout, NULL, _IOLBF, 0);
    unsigned early = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    for (unsigned request = 1;; request++) {
        serve(request);
        if (request == early)
            puts("serving");
        if (request == early + 30 * REQUESTS_PER_SECOND)
            puts("half a minute");
        if (request >= early)
            usleep(1000000 / REQUESTS_PER_SECOND);
    }
}
