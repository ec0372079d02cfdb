/* Records descriptors. The collector compares its books with /proc, so a call that is left out here
 * costs at most a stack, and is not counted as lost. A negative number is ignored. */
#pragma once

#include "common/format.h"

#include <sys/socket.h>

/* `original` is the descriptor that this one is a copy of, or -1. */
void mt_descriptor_opened(int fd, MtSiteKind kind, int original);

/* Call before the descriptor is closed. */
void mt_descriptor_closes(int fd);

/* Records those that came with a message. */
void mt_descriptors_received(const struct msghdr *message);
