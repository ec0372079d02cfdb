/* Runs every kind of query and writer on a capture, whatever it holds. */
#pragma once

#include "viewer/capture/capture.h"

void exercise_capture(MvCapture *capture);
