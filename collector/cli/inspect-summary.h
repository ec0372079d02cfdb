/* What an inspection has found, as far as the device can tell it without symbols. */
#pragma once

#include "collector/model/process.h"

#include <stdio.h>

/* Unless it `is_full`, it has only the totals, and what could not be seen. */
void mt_inspect_summarize(const MtProcess *process, FILE *out, bool is_full);
