/* The command that serves metrics and profiles of many devices. */
#pragma once

#include "viewer/cli/options.h"

extern const MvCommand mv_serve_command;
