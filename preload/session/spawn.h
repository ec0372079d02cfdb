/* Starts a collector in such a way that the program cannot notice. It is not the program's child,
 * and keeps none of its descriptors open. */
#pragma once

#include "common/writer.h"

/* Hands `listener` to a new memtraced. Expects signals to be blocked. On failure it writes the
 * reason to `why`. A collector that fails later just closes the socket. */
bool mt_spawn_collector(int listener, MtWriter *why);

/* Tries `function` in a child process that the program cannot notice. Returns false if it
 * crashed. */
bool mt_spawn_trial(void (*function)(void));
