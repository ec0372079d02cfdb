/* Drops most blocks of the sites that have the most, and weighs the rest so that totals become
 * estimates. Other sites stay exact, unless the blocks are spread too evenly. */
#pragma once

#include "collector/model/process.h"

/* Leaves about a quarter of a running process's blocks. Returns false if it cannot. */
bool mt_thin_blocks(MtProcess *process);
