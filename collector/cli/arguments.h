/* Parses the command line, and the variables that stand in for it. */
#pragma once

#include "collector/server/options.h"

/* Exits for --help, --version and bad usage. */
void mt_arguments_parse(int argc, char **argv, MtOptions *out);
