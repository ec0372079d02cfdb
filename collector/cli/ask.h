/* Finds the user's running collectors, and puts a question to them. */
#pragma once

#include "collector/server/options.h"

/* Returns a socket on which a question and its answer may each take that long, or a negative errno:
 * -EACCES if the name is another user's. */
int mt_ask_connect(const MtSession *session, unsigned wait_seconds);

/* Prints their answers. Returns the exit status. */
int mt_ask_collectors(const MtOptions *options);

/* Asks one for a dump or a viewer's connection. Returns a socket; or -ESRCH if none is running; or
 * another negative errno, after saying why. */
int mt_ask_for_stream(const MtOptions *options);
