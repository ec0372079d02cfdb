/* Gives each ring as many slots as its process's pace calls for, so that an idle process costs
 * little and a busy one seldom has to wake the collector. */
#pragma once

#include "collector/model/process.h"

/* How many times the ring of a new process is halved. */
unsigned mt_ring_size_at_start(const MtGreeting *greeting);

/* How much of such a ring must be there to be touched, and what it costs. */
size_t mt_ring_size_usable_bytes(unsigned halvings);
size_t mt_ring_size_charged_bytes(unsigned halvings);

/* Call it after reading the ring. It may read it again. */
void mt_ring_size_adapt(MtProcess *process);
