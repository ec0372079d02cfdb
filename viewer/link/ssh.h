/* Reaches a collector through the user's own ssh. */
#pragma once

#include <glib.h>

#define MV_SSH_PREFIX "ssh://"

/* The command for [USER@]HOST[:PORT], or NULL if that is malformed. */
GStrv mv_ssh_arguments(const char *destination);
