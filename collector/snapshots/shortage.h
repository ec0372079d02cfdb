/* Tells when memory runs low, on the device or in a control group, and which process to suspect. */
#pragma once

#include "collector/model/model.h"

/* Whether the room has just passed a mark: the first, or any half of it. The first is below the
 * room that there was at the start. `*low_bytes` is the next mark, and starts at 0. `limit` has the
 * whole size and the room. */
bool mt_shortage_has_deepened(const MtLimit *limit, uint64_t *low_bytes);

/* Of the running processes under `limit`, the one that has grown most of late. NULL if none has
 * grown enough to matter: a scan would pause a bystander for nothing. */
MtProcess *mt_shortage_find_grower(const MtModel *model, const MtLimit *limit);
