/* Puts the kit for a device's ABI on it over ssh, and tests it there. The device needs only a shell
 * and BusyBox's common commands. */
#pragma once

#include <gio/gio.h>

typedef struct {
    const char *destination; /* [ssh://][USER@]HOST[:PORT] */
    const char *folder;      /* NULL: the first usual one in which programs fit and run. */
    const char *abi;         /* NULL: that of the device's shell. */
} MvDeployRequest;

typedef struct {
    gboolean has_passed; /* The selftest could trace a program. */
    char *summary;       /* The line of the report that says what was copied, and where. */
    char *report;        /* Printable lines: what was copied, the selftest, and what to do next. */
} MvDeployment;

/* Blocks. Returns NULL if the files could not be copied. */
MvDeployment *mv_deploy(const MvDeployRequest *request, GCancellable *cancellable, GError **error);

void mv_deployment_free(MvDeployment *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvDeployment, mv_deployment_free)
