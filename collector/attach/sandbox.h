/* Whether a process's seccomp filters let it be attached. It is for the keeper. */
#pragma once

#include "collector/attach/target.h"
#include "collector/pause/keeper.h"

/* Whether every thread would survive the calls that attaching and the shim make. Returns false with
 * the target's problem set, also if a filter cannot be read. */
bool mt_sandbox_allows_shim(MtTarget *target, const MtTracees *tracees);
