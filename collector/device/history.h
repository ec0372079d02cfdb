/* The history of the whole device's memory, traced or not: the kernel's figures, and the RSS of
 * the largest processes. Like floors, it keeps each interval's lowest reading, and merges the
 * intervals in pairs when they run out. */
#pragma once

#include "collector/encode/encoder.h"

/* Without this, only the kernel's figures are kept. */
void mt_system_watch_processes(void);

/* Takes a reading if one is due. */
void mt_system_tend(void);

bool mt_system_has_news(uint32_t since);
void mt_system_describe(MtEncoder *encoder, uint32_t since);
