/* Keeps the tables of live blocks within the memory limit, by keeping only a sample of the blocks
 * of the sites that have the most. Other sites stay exact. */
#pragma once

#include "collector/model/process.h"

/* Call before the process's table has to grow. */
void mt_cap_make_room(MtProcess *process);

/* Leaves room for new stacks and processes, if the tables have taken it. */
void mt_cap_tend(MtModel *model);
