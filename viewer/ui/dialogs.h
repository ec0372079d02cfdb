/* The window's modal dialogs. Each returns NULL if it is cancelled. */
#pragma once

#include "viewer/ui/view.h"

#include <gtk/gtk.h>

char *mv_ask_for_capture(GtkWindow *parent);
char *mv_ask_for_address(GtkWindow *parent, const char *suggestion);

/* Asks where, and saves the capture as far as `view` has it, in the background. */
void mv_save_view(GtkWindow *parent, MvView *view);
