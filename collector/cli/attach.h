/* `memtraced attach` and `memtraced detach`. Each returns the exit status. */
#pragma once

#include "collector/server/options.h"

/* Runs a collector on a listening socket, in a child that the caller has made. */
typedef int MtCollectorStart(void *context, int listener);

int mt_attach_command(const MtOptions *options, MtCollectorStart *start, void *context);
int mt_detach_command(const MtOptions *options);
