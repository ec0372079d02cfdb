/* Programs that use the loader while they allocate. */
#include "tests/programs/hazards/hazard.h"

#include <link.h>

LEAKER(leak, 10, 100)

static _Atomic bool is_over;
static long rounds;

OWN_FRAME static int allocate_in_callback(struct dl_phdr_info *info, size_t size, void *unused)
{
    churn(1, size);
    return !info && unused;
}

static void *iterate(void *unused)
{
    for (; !is_over; usleep(1000))
        dl_iterate_phdr(allocate_in_callback, NULL);
    return unused;
}

OWN_FRAME static void *reload(void *path)
{
    for (long i = 0; i < rounds; i++) {
        void *library;
        load_function(path, "plugin_allocate", &library)(40);
        EXPECT(dlclose(library) == 0);
    }
    return NULL;
}

static void *fork_children(void *unused)
{
    for (; !is_over; usleep(3000)) {
        pid_t child = fork();
        if (child == 0) {
            leak();
            _exit(0);
        }
        await_success(child);
    }
    return unused;
}

CASE(all_at_once)
{
    rounds = number(arguments[2]);
    pthread_t others[] = { start_thread(iterate, NULL), start_thread(iterate, NULL),
                           start_thread(fork_children, NULL) };
    pthread_t loaders[] = { start_thread(reload, arguments[0]),
                            start_thread(reload, arguments[1]) };
    for (size_t i = 0; i < COUNT(loaders); i++)
        join_thread(loaders[i]);
    is_over = true;
    for (size_t i = 0; i < COUNT(others); i++)
        join_thread(others[i]);
}

/* Arguments: a library and its function. */
OWN_FRAME static uintptr_t call_and_unload(char **arguments, size_t bytes)
{
    void *library;
    PluginFunction *function = load_function(arguments[0], arguments[1], &library);
    function(bytes);
    EXPECT(dlclose(library) == 0);
    return (uintptr_t)function;
}

CASE(call)
{
    call_and_unload(arguments, 40);
}

/* The same instruction calls both, so only their modules tell the two stacks apart. */
CASE(replace)
{
    uintptr_t addresses[4];
    for (volatile size_t i = 0; i < COUNT(addresses); i++)
        addresses[i] = call_and_unload(&arguments[i % 2 * 2], (size_t)1 << (4 * i));
    report_figure("same-address", addresses[2] == addresses[3]);
}

MAIN({ "all-at-once", all_at_once }, { "call", call }, { "replace", replace })
