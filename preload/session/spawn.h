/* Starts a collector that the program cannot notice: not its child, and holding nothing of its. */
#pragma once

#include "common/writer.h"

/* Hands `listener` to a new memtraced. Expects signals to be blocked. On failure it writes the
 * reason to `why`. A collector that fails later just closes the socket. */
bool mt_spawn_collector(int listener, MtWriter *why);

/* Runs `function` in a child that the program cannot notice either. False if it crashed there. */
bool mt_spawn_trial(void (*function)(void));
