/* uClibc starts a program with a function that undoes two things: it sets the environment anew
 * after the shim's constructor, and it has the shim's destructor run before all others. */
#include "preload/base/compiler.h"
#include "preload/base/lookup.h"
#include "preload/hooks/exit.h"
#include "preload/session/join.h"

typedef void Routine(void);
typedef void Start(void *function, int count, char **arguments, Routine *init, Routine *fini,
                   Routine *loader_fini, void *stack_end);

static struct {
    Routine *init;
    Routine *loader_fini;
} program;

static void initialise(void)
{
    mt_join_export_session();
    if (program.init)
        program.init();
}

static void finalise(void)
{
    if (program.loader_fini)
        program.loader_fini();
    mt_exit_pass_stage();
}

MT_HOOK(void, __uClibc_main,
        (void *function, int count, char **arguments, Routine *init, Routine *fini,
         Routine *loader_fini, void *stack_end))
{
    program.init = init;
    program.loader_fini = loader_fini;
    mt_exit_add_stage();
    Start *next = mt_lookup(MT_SCOPE_NEXT, "__uClibc_main");
    next(function, count, arguments, initialise, fini, finalise, stack_end);
}
