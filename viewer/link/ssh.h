/* Reaches a collector through the user's own ssh. */
#pragma once

#include <glib.h>

#define MV_SSH_PREFIX "ssh://"

/* Where `memview deploy` puts the files, best first, in the words of the device's shell. */
#define MV_SSH_FOLDERS "/tmp /run /dev/shm \"$HOME\""

/* Serves the collector's stream on standard input and output. */
extern const char mv_ssh_collector_command[];

/* The command that runs `remote_command` on [USER@]HOST[:PORT], or NULL if that is malformed. */
GStrv mv_ssh_arguments(const char *destination, const char *remote_command);
