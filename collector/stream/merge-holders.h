/* Adds what a scan found out about holders to the sum of a program's exited processes. */
#pragma once

#include "collector/model/process.h"

/* The sum already has the process's sites. What does not fit is left out, and counted as such. */
void mt_merge_holders(MtProcess *sum, MtProcess *process);
