/* Follows each thread from its creation until it has both ended and been joined or detached. For
 * that long it is booked as one thread and one stack, under the call that created it. */
#pragma once

#include "collector/model/process.h"

/* Takes the five MT_MESSAGE_THREAD_* messages. Returns false if one could not be booked. */
bool mt_thread_lives_apply(MtProcess *process, const MtMessage *message, uint32_t site);
