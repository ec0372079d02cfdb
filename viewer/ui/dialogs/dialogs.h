/* The window's dialogs. Those that ask block, and return NULL if they are cancelled. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

char *mv_ask_for_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                      const char *suggested_name);

/* Stores the symbol paths for the address. `key` is NULL if none was typed. */
char *mv_ask_for_device(GtkWindow *parent, const char *suggestion, char **key);

/* Deploys to an ssh:// address and shows how that went. Returns whether to connect now. */
gboolean mv_run_deployment(GtkWindow *parent, const char *address);

GStrv mv_ask_for_command(GtkWindow *parent);

void mv_edit_preferences(GtkWindow *parent);
