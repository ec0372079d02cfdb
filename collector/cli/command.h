/* The command of `memtraced run`. */
#pragma once

#include "collector/server/options.h"

/* Remembers the signal settings to give the command. Call it before they are changed. */
void mt_command_prepare(void);

/* Starts it traced, or untraced if `session` is NULL. Returns false, with a notice, if the shim or
 * the command cannot be found. */
bool mt_command_start(const MtOptions *options, const MtSession *session);

bool mt_command_is_running(void);
void mt_command_signal(int signal_number);

/* Notices its end, and adds the cause to the capture. */
void mt_command_reap(bool wait);

/* As a shell would give it. */
int mt_command_status(void);
