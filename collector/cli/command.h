/* The command of `memtraced run`. */
#pragma once

#include "collector/base/doorbell.h"
#include "collector/server/collector.h"

#include <limits.h>
#include <signal.h>

/* All zeros is no command. */
typedef struct {
    MtCollector *collector;
    pid_t child;
    bool is_traced;
    int status;
    struct sigaction original_actions[MT_CLASSIC_SIGNALS];
    sigset_t original_mask;
    char shim[PATH_MAX];
} MtCommand;

/* Remembers the signal settings to give the command. Call it before they are changed. */
void mt_command_prepare(MtCommand *command, MtCollector *collector);

/* Looks beside memtraced and where it is installed. Returns false with a notice. */
bool mt_command_find_shim(char out[PATH_MAX]);

/* Starts it traced, or untraced if `session` is NULL. Returns false, with a notice, if the shim or
 * the command cannot be found. */
bool mt_command_start(MtCommand *command, const MtSession *session);

bool mt_command_is_running(const MtCommand *command);

/* Scans what is traced, since SIGTERM may end it without a scan, and then sends it that. */
void mt_command_stop(const MtCommand *command);

/* Notices its end, and adds the cause to the capture. */
void mt_command_reap(MtCommand *command, bool wait);

/* As a shell would give it. */
int mt_command_status(const MtCommand *command);
