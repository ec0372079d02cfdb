/* `memtraced --stdio`: carries a viewer's connection over standard input and output. */
#pragma once

/* Until either side closes. Returns the exit status. */
int mt_relay(int collector_fd);
