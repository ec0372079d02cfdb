/* Before version 2.76, GLib cuts small objects out of pages of its own, where no leak can be told
 * from a live object. It takes each from malloc instead if G_SLICE says so, or under Valgrind. The
 * variable is answered for GLib alone, so the environment stays as it is. */
#include "preload/base/environment.h"
#include "preload/base/next.h"
#include "preload/hooks/call.h"
#include "preload/stack/modules.h"

#include <string.h>
#include <unistd.h>

static MT_NOINLINE bool is_traced_glib(const void *caller)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return false;
    const MtLoadedModule *module = NULL;
    MtWorkspace *workspace = mt_workspace_borrow();
    if (workspace) {
        module = (const MtLoadedModule *)mt_modules_find(workspace, (uintptr_t)caller, true);
        mt_workspace_return(workspace);
    }
    mt_call_leave();
    return module && strstr(module->path, "/libglib-2.0.so");
}

/* For calls that come before the real function has been looked up. Looking it up here could start
 * the loader's work in the middle of an allocator's or a sanitizer's own start-up. */
static char *search_environment(const char *name)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *value = mt_variable_value(*entry, name);
        if (value)
            return (char *)value;
    }
    return NULL;
}

MT_HOOK(char *, getenv, (const char *name))
{
    char *value = mt_next.getenv ? mt_next.getenv(name) : search_environment(name);
    if (!value && strcmp(name, "G_SLICE") == 0 && is_traced_glib(__builtin_return_address(0)))
        return (char *)"always-malloc";
    return value;
}
