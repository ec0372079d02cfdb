#pragma once

#include "viewer/cli/options.h"

extern const MvCommand mv_serve_command;
