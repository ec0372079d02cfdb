#include "preload/base/workspace.h"

#include "common/unwind/unwind.h"
#include "preload/base/arena.h"
#include "preload/base/system.h"

enum { MAX_WORKSPACES = 256, MAX_WAIT_MS = 200 };

static MtWorkspace *_Atomic workspaces;

MtWorkspace *mt_workspace_borrow(void)
{
    unsigned count = 0;
    MtWorkspace *workspace;
    for (workspace = atomic_load(&workspaces); workspace; workspace = workspace->next, count++) {
        const MtLocal *nobody = NULL;
        if (atomic_compare_exchange_strong(&workspace->owner, &nobody, &mt_local))
            return workspace;
    }
    if (count >= MAX_WORKSPACES)
        return NULL;
    workspace = mt_arena_take(sizeof *workspace + mt_unwind_work_bytes());
    if (!workspace)
        return NULL;
    atomic_init(&workspace->owner, &mt_local);
    while (!atomic_compare_exchange_weak(&workspaces, &workspace->next, workspace)) {
    }
    return workspace;
}

void mt_workspace_return(MtWorkspace *workspace)
{
    atomic_store(&workspace->owner, NULL);
}

void mt_workspace_reclaim(const MtLocal *owner)
{
    for (MtWorkspace *each = atomic_load(&workspaces); each; each = each->next) {
        if (!owner || atomic_load(&each->owner) == owner)
            mt_workspace_return(each);
    }
}

void mt_workspace_await_others(void)
{
    unsigned waited_ms = 0;
    for (MtWorkspace *each = atomic_load(&workspaces); each; each = each->next) {
        const MtLocal *owner = atomic_load(&each->owner);
        _Atomic uint32_t never_changed = 0;
        while (owner && owner != &mt_local && atomic_load(&each->owner) == owner &&
               waited_ms++ < MAX_WAIT_MS)
            mt_futex_wait(&never_changed, 0, 1);
    }
}
