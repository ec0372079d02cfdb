/* `memtraced status`: both the question and the answer. */
#pragma once

#include "collector/options.h"

/* In a collector: sends its description as one packet. */
void mt_status_send(int fd, const MtOptions *options);

/* Prints that of every collector that this user may see. Returns the exit status. */
int mt_status_print(void);
