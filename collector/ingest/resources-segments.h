/* System V shared memory. Each attachment is a range under the call of shmat. A segment that the
 * process made outlives its attachments, so while it has none it is booked under the call of
 * shmget, until it is removed. */
#pragma once

#include "collector/model/process.h"

/* Takes the four MT_MESSAGE_SEGMENT_* messages. Returns false if one could not be booked. */
bool mt_segments_apply(MtProcess *process, const MtMessage *message, uint32_t site);

/* Asks the kernel about a bounded number of segments, since any process may remove one. */
void mt_segments_compare(MtProcess *process);
